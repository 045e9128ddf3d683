"""How numbers and names are written in sentences, tables and figures."""

import re
from collections.abc import Sequence
from itertools import pairwise

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
TIMES = "\N{MULTIPLICATION SIGN}"


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def clip(text: str, width: int) -> str:
    """One line of at most `width` characters. The middle goes, since names differ at the ends."""
    text = one_line(text)
    tail = width // 3
    return text if len(text) <= width else f"{text[: width - tail - 1]}…{text[-tail:]}"


def significant(value: float) -> str:
    """Three significant digits, or all of the whole part, with no exponent at everyday sizes."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def tokens(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= size * 0.9995:
            return f"{significant(value / size)}{suffix}"
    return significant(value)


def duration(seconds: float) -> str:
    return (
        f"{significant(round(seconds, 3))} s"
        if seconds < 60
        else f"{significant(seconds / 60)} min"
    )


def minutes(value: float) -> str:
    return f"{value:,.2f}" if value >= 1 else f"{value:.3g}"


def count(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def times(value: float) -> str:
    return f"{value:.2f}{TIMES}" if 0.1 <= value < 100 else f"{significant(value)}{TIMES}"


def dollars(value: float) -> str:
    return f"${value:,.2f}" if value >= 0.1 else f"${significant(value)}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}".removesuffix(".0")


def signed(difference: float) -> str:
    """Two significant digits under 1, which is all that a difference in score can bear."""
    rounded = float(f"{difference:.2g}") if abs(difference) < 1 else difference
    return f"{'+' if rounded >= 0 else ''}{significant(rounded + 0.0)}"


def plural(number: float, noun: str) -> str:
    return f"{count(number)} {noun}{'' if number == 1 else 's'}"


def effort_ranges(bounds: Sequence[int]) -> list[str]:
    """A name for each effort group."""
    names = [tokens(bound) for bound in bounds]
    middle = [f"{low} to {high}" for low, high in pairwise(names)]
    return [f"under {names[0]}", *middle, f"{names[-1]} or more"]


def listed(words: Sequence[str]) -> str:
    """a, b and c"""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
