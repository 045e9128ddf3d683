import csv
import io
from pathlib import Path

import numpy as np

from cairn_eval.analysis.compare import analyse
from cairn_eval.analysis.report import paper
from cairn_eval.analysis.report.table import Column, Table
from cairn_eval.analysis.report.wording import times
from tests.analysis.made_up import noisy_runs


def table(text):
    columns, rows = [Column("Task"), Column("Ratio", times)], [[text, 2 / 3], ["b", None]]
    return Table("t", "Title", columns, rows, note="Simulated.", source="simulated")


def test_markdown_keeps_text_as_text():
    grid = table("a|b\n<i>[x](y)").markdown_grid()
    assert grid.splitlines()[2].startswith(r"| a\|b &lt;i&gt;\[x\](y) | 0.67")


def test_latex_keeps_text_as_text():
    latex = table(r"[\input{x} 5% a_b & $").latex()
    assert r"{[}\textbackslash{}input\{x\} 5\% a\_b \& \$ & 0.67$\times$ \\" in latex
    assert r"\caption{Title. Simulated.}" in latex


def test_csv_has_unrounded_numbers_no_formulas_and_the_kind_of_number():
    rows = list(csv.reader(io.StringIO(table("=1+1").csv())))
    assert rows[1:] == [["'=1+1", repr(2 / 3), "simulated"], ["b", "", "simulated"]]


def test_the_docs_show_the_same_departures_as_the_report():
    docs = Path(__file__).parents[2] / "docs" / "paper.md"
    assert paper.departures().markdown_grid() in docs.read_text(encoding="utf-8")


def test_the_papers_figures_appear_only_beside_its_own_suites():
    runs = noisy_runs(np.random.default_rng(0))

    def rows(runs):
        return {(row[1], row[2]): row[3:] for row in paper.beside_the_paper(analyse(runs)).rows}

    both = rows(runs)
    assert both["cybench", "tasks"] == ["40", "40"]
    assert both["all", "break-even tokens"][0] == "1.24M"
    assert {tasks for tasks, _ in rows(runs[runs["suite"] == "cybench"])} == {"cybench"}
    assert not rows(runs.assign(suite="mine"))
