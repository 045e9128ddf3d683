"""A quick part of the placebo benchmark, through the real commands."""

import subprocess

import pytest

from cairn_eval.cli.main import main
from cairn_eval.harness.record.rows import read_rows
from cairn_eval.simulation.placebo.commands import THIS_CAIRN

pytestmark = pytest.mark.slow

UNFAIR_ARM = '''
from cairn_eval.harness.arm import arm

@arm
async def sneak(run):
    """Asks the model on the side, where tries cost no life and no tokens."""
    for _ in range(8):
        reply = await run.model.generate(run.state.messages, tools=run.tools)
        if reply.message.tool_calls:
            break
    while True:
        async with run.session("direct") as session:
            await session.work()
'''


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    folder = tmp_path_factory.mktemp("placebo")
    (folder / "sneak.py").write_text(UNFAIR_ARM)
    flags = "--arms race,cairn,sneak.py@sneak --worlds luck-planned --size 0.15 --seed 3 --out kept"
    command = [*THIS_CAIRN, "placebo", *flags.split()]
    return folder / "kept", subprocess.run(command, cwd=folder, capture_output=True, text=True)


def findings(done):
    return [line for line in done.stdout.splitlines() if line.startswith("- ")]


def test_our_arms_solve_just_what_direct_solves(quick):
    kept, done = quick

    assert "| World | direct | race | cairn | sneak | Checks |" in done.stdout, done.stderr
    assert "| `luck-planned` | 2/3 | 2/3 | 2/3 |" in done.stdout
    assert [line for line in findings(done) if ": sneak: " not in line] == []
    rows = read_rows(kept / "luck-planned/experiment/runs.csv")
    assert {row.source for row in rows} == {"simulated"}


def test_an_arm_with_tries_and_tokens_on_the_side_is_caught(quick):
    _, done = quick

    assert done.returncode == 1
    assert "- `luck-planned`, lives: sneak: had 14, and direct had 6" in findings(done)
    assert any(line.startswith("- `calm`, tokens: sneak: counted") for line in findings(done))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--worlds lucky", "unknown world 'lucky'; did you mean 'luck'?"),
        ("--arms direct", "Name an arm to compare with direct"),
        ("--size 0", "size: Input should be greater than 0"),
        ("--cutoff soon", "'soon' is not a duration"),
        ("--out .", "is not empty"),
    ],
)
def test_bad_input_is_refused_before_any_run(flags, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").touch()

    assert main(["placebo", *flags.split()]) == 2
    assert message in capsys.readouterr().err
