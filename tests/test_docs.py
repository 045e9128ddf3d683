"""The manual's links lead somewhere, its commands parse, and its examples run."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cairn_eval.cli.main import parse_arguments
from cairn_eval.harness.experiment.plan import make_plan
from cairn_eval.harness.experiment.settings import Experiment, read_experiment
from cairn_eval.harness.record.rows import COLUMNS
from tests.analysis.made_up import noisy_runs

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "results/README.md"])


def blocks(page, *languages):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [code for language, code in found if not languages or language in languages]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_heading():
    links = [
        (page, *link.partition("#")[::2])
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text())
    ]
    assert len(links) > 50
    for page, path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name}: {path}"
        assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()

    assert [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in readme] == []


def test_every_cairn_command_parses():
    commands = [
        command
        for page in PAGES
        for code in blocks(page, "sh", "console")
        for command in re.findall(r"^(?: *\$ |.*\| )?cairn ([a-z].*?)(?: &)?$", code, re.MULTILINE)
    ]
    assert len(commands) > 30
    for command in commands:
        assert parse_arguments(shlex.split(command, comments=True)).main


def test_every_flag_that_the_text_names_exists(capsys):
    for command in ("run", "report", "validate", "placebo", "view"):
        with pytest.raises(SystemExit):
            parse_arguments([command, "--help"])
    flags = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    named = {flag for page in PAGES for flag in re.findall(r"`(--[a-z-]+)", page.read_text())}

    assert len(named) > 20
    assert named - flags == {"--unprivileged"}  # That one is nmap's.


def test_every_setting_and_column_is_described():
    def undescribed(names, *pages):
        text = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages)
        return [name for name in names if not re.search(f"^{name}:|`{name}`", text, re.MULTILINE)]

    settings = Experiment.model_fields.keys() - {"sweep"}  # It is given as a list of `slots`.
    assert undescribed(settings, "experiments", "models") == []
    assert undescribed(COLUMNS, "formats") == []


def test_every_page_that_the_source_names_exists():
    files = [*ROOT.glob("[a-z]*/**/*.py"), *ROOT.glob("[a-z]*/**/*.yaml")]
    named = {page for file in files for page in re.findall(r"docs/[a-z-]+\.md", file.read_text())}

    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize("page", ["experiments", "models"])
def test_every_experiment_file_makes_a_plan(tmp_path, page):
    files = blocks(ROOT / f"docs/{page}.md", "yaml")

    assert files
    for text in files:
        (tmp_path / "docs.yaml").write_text(text)
        assert make_plan(read_experiment(tmp_path / "docs.yaml")[0]).runs


def run_in(folder, *command):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, check=True)


@pytest.mark.parametrize(
    "page", ["own-benchmark", "agents", "own-arm", "experiments", "sandboxes", "report", "graph"]
)
@pytest.mark.slow
def test_the_examples_that_need_no_key_or_cluster_run(tmp_path, page):
    page = ROOT / f"docs/{page}.md"
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    noisy_runs(np.random.default_rng(0)).to_csv(tmp_path / "runs.csv", index=False)
    (tmp_path / "my_problems.csv").write_text(blocks(ROOT / "docs/own-benchmark.md", "csv")[0])
    (tmp_path / "relay.py").write_text(blocks(ROOT / "docs/own-arm.md", "python")[0])
    shell = [code.replace("cairn run", "cairn run --no-report") for code in blocks(page, "sh")]
    examples = [["bash", "-ec", code] for code in shell]
    examples += [[sys.executable, "-c", code] for code in blocks(page, "python")]

    assert examples
    for example in examples:
        run_in(tmp_path, *example)


@pytest.mark.slow
def test_the_walk_through_reaches_its_verdicts_that_do_not_depend_on_time(tmp_path):
    command = blocks(ROOT / "docs/walkthrough.md", "sh")[0]
    run_in(tmp_path, "bash", "-ec", command.replace("=0.2", "=0").replace("..16", "..6"))

    summary = json.loads((tmp_path / "wide/report/summary.json").read_text())
    verdicts = summary["comparisons"]["cairn"]["verdicts"]
    assert [verdicts[name]["outcome"] for name in ("solve_rate", "cost", "critical_calls")] == [
        "inconclusive",
        "higher",
        "higher",
    ]
