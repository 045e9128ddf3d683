"""A table, and its Markdown, CSV and LaTeX forms. Text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ...harness.inputs.cells import guard
from .wording import TIMES, one_line

NOTHING = "\N{EN DASH}"

_MARKDOWN = re.compile(r"[\\`*_\[\]|~$]")
_MARKDOWN_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the `\\` that ends a row, LaTeX takes a leading `[` or `*` as an argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        TIMES: r"$\times$",
        NOTHING: "--",
    }
)
_LONG_TEXT = 60


@dataclass(frozen=True)
class Column:
    heading: str
    show: Callable[[Any], str] | None = None
    """How to write a number. A column without it holds text, and is aligned left."""


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files."""
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    source: str = ""
    """Which kind of number it holds, in a word. `note` says so in a sentence."""

    def cells(self, most: int | None = None) -> list[list[str]]:
        """The rows as a person reads them."""
        return [
            [
                NOTHING if value is None else one_line((column.show or str)(value))
                for column, value in zip(self.columns, row, strict=True)
            ]
            for row in self.rows[:most]
        ]

    def filled_columns(self) -> list[int]:
        """The positions of the columns that have anything in them."""
        columns = zip(*self.rows, strict=True)
        return [n for n, cells in enumerate(columns) if any(c not in (None, "") for c in cells)]

    def markdown_grid(self) -> str:
        rule = ["---:" if column.show else "---" for column in self.columns]
        headings, *rows = ([_markdown(cell) for cell in row] for row in self._with_headings())
        return "".join(f"| {' | '.join(row)} |\n" for row in (headings, rule, *rows))

    def markdown(self) -> str:
        return f"**{_markdown(self.title)}**\n\n{self.markdown_grid()}\n{_markdown(self.note)}\n"

    def csv(self) -> str:
        """Numbers in full, and their source in a last column."""
        text = io.StringIO()
        headings = [*(column.heading for column in self.columns), "Source"]
        csv.writer(text, lineterminator="\n").writerows(
            [guard(one_line(value)) if isinstance(value, str) else value for value in row]
            for row in (headings, *([*row, self.source] for row in self.rows))
        )
        return text.getvalue()

    def latex(self) -> str:
        grid = self._with_headings()
        alignment = "".join(
            "r" if column.show else "p{7cm}" if max(map(len, cells)) > _LONG_TEXT else "l"
            for column, cells in zip(self.columns, zip(*grid, strict=True), strict=True)
        )
        headings, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in grid)
        lines = [
            r"% Needs \usepackage{booktabs,adjustbox}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex(f'{self.title}. {self.note}'.strip())}}}",
            r"\adjustbox{max width=\linewidth}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            headings,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _with_headings(self) -> list[list[str]]:
        return [[column.heading for column in self.columns], *self.cells()]


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text)).translate(_MARKDOWN_ENTITIES)


def _latex(text: str) -> str:
    return one_line(text).translate(_LATEX)
