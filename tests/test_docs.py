"""The manual's links lead somewhere, its commands parse, and its examples run."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from cairn_eval.cli.main import parse_arguments
from cairn_eval.harness.experiment.plan import make_plan
from cairn_eval.harness.experiment.settings import read_experiment

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "results/README.md"])


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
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
        for code in blocks(page)
        for command in re.findall(r"^(?:\$ |.*\| )?cairn ([a-z].*?)(?: &)?$", code, re.MULTILINE)
    ]
    assert len(commands) > 30
    for command in commands:
        assert parse_arguments(shlex.split(command, comments=True)).main


def test_every_experiment_file_that_needs_no_download_makes_a_plan(tmp_path):
    (tmp_path / "docs.yaml").write_text(blocks(ROOT / "docs/experiments.md", "yaml")[0])
    kept = [ROOT / f"results/{name}/settings.yaml" for name in ("simulated", "local-arms")]

    for file in [tmp_path / "docs.yaml", *kept]:
        assert make_plan(read_experiment(file)[0]).runs


@pytest.mark.parametrize(
    "page", ["experiments", "own-work", "graph", "report", "scaling-out", "problem-files"]
)
@pytest.mark.slow
def test_the_examples_that_need_no_key_or_cluster_run(tmp_path, page):
    page = ROOT / f"docs/{page}.md"
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "runs.csv").symlink_to(ROOT / "results/simulated/runs.csv")
    (tmp_path / "my_problems.csv").write_text(blocks(ROOT / "docs/problem-files.md", "csv")[0])
    shell = [
        re.sub(r".*MODEL.*", "", code).replace("cairn run", "cairn run --no-report")
        for code in blocks(page, "sh")
        if "REGISTRY" not in code
    ]
    examples = [["bash", "-ec", code] for code in shell]
    examples += [[sys.executable, "-c", code] for code in blocks(page, "python")]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    assert examples
    for example in examples:
        subprocess.run(example, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
