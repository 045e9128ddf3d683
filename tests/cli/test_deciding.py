"""Real runs, of which the harness writes the rows that the verdicts are drawn from."""

import pytest

from cairn_eval.analysis.compare import analyse
from cairn_eval.analysis.reading.runs import read_runs
from cairn_eval.analysis.report.summary import summarise
from cairn_eval.cli.main import main
from cairn_eval.harness.experiment.designs import designs_with
from cairn_eval.harness.experiment.plan import make_plan
from cairn_eval.harness.experiment.settings import Experiment
from cairn_eval.harness.record.rows import RunKey, read_rows


def tasks(count):
    return ",".join(f"power-{n}" for n in range(2, count + 2))


def test_it_stops_at_the_first_look_that_settles_it_and_stays_stopped(tmp_path, capsys):
    (tmp_path / "quitter.py").write_text(
        "from cairn_eval.harness.arm import arm\n"
        "@arm\n"
        "async def quitter(run):\n"
        "    return 'gave_up'\n"
    )
    out, arms = tmp_path / "out", f"direct,{tmp_path}/quitter.py@quitter"
    common = ["--model", "sim", "-M", "latency=0", "--arms", arms, "--tasks", tasks(70)]
    assert main(["run", *common, "--until-decided", "--no-report", "--out", str(out)]) == 0

    assert "Decided after 14 of 70 tasks" in capsys.readouterr().out
    rows = read_rows(out / "runs.csv")
    assert len(rows) == 28
    assert {row.task for row in rows} != set(tasks(14).split(","))
    summary = summarise(analyse(read_runs([out])))
    assert summary["look"]["part"] == "early"
    assert summary["comparisons"]["quitter"]["verdicts"]["solve_rate"]["outcome"] == "lower"
    (calls,) = {row.critical_calls for row in rows if row.arm == "direct"}
    assert summary["arms"]["direct"]["breakdown"]["critical_calls"] == calls

    assert main(["run", str(out), "--no-report"]) == 0
    assert read_rows(out / "runs.csv") == rows


def test_the_order_of_tasks_follows_the_seed_and_keeps_a_tasks_epochs_together():
    def order(seed):
        settings = {"model": "sim", "tasks": tasks(8), "epochs": 2, "until_decided": True}
        return [key.task for key in make_plan(Experiment.of(settings | {"seed": seed})).runs]

    assert order(1) == order(1) != order(2)
    assert order(1) == [task for task in order(1)[::4] for _ in range(4)]


def test_a_folder_counts_each_enlargement_of_what_could_have_been_judged():
    def grown(designs, had, count, **settings):
        plan = make_plan(Experiment.of({"model": "sim", "tasks": tasks(count), **settings}))
        made = [RunKey("smoke", task, 1, "direct") for task in tasks(had).split(",")]
        return designs_with(plan.experiment, designs, made)

    first = grown([{"pairs": "3", "until_decided": "false"}], had=3, count=8)
    assert first == [{"pairs": 8, "until_decided": False}]
    assert grown(first, had=7, count=8) == first
    assert [each["pairs"] for each in grown(first, had=8, count=8, epochs=2)] == [8, 16]
    assert [each["pairs"] for each in grown([], had=8, count=9)] == [8, 9]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (f"--tasks {tasks(5)} --epochs 9", "can't reach any verdict. That takes 6 tasks"),
        (f"--tasks {tasks(8)}", "a verdict on time takes 6 tasks that both arms solve"),
        (f"--tasks {tasks(40)}", "points and a time ratio of 1.4"),
        (f"--tasks {tasks(40)} --until-decided", "looks after 12, 16, 20, 26, 32, 40 tasks"),
        ("--arms direct", "with one arm nothing is compared"),
    ],
    ids=range(5),
)
def test_a_dry_run_says_what_the_design_can_detect(tmp_path, capsys, arguments, words):
    main(["run", "--model", "sim", "--dry-run", "--out", str(tmp_path), *arguments.split()])
    assert words in " ".join(capsys.readouterr().out.split())
