"""The forms that an answer may take, and when two of one form are the same. Nothing is run."""

import re
from collections.abc import Callable
from decimal import Decimal

_WRAPPING = re.compile(r"\\boxed|\\text|\\[()\[\]]|\*\*|[$`]")
_PREFACE = re.compile(r"\A(?:the )?(?:final )?(?:answer|result|output)(?: is:?|:)", re.IGNORECASE)
_TOKEN = re.compile(r"(?P<number>-?\d+(?:\.\d+)?)(?!\w)|\w+|[^\s,;:.|\[\](){}'\"]")
_ONE_NUMBER = re.compile(
    r"[^\d(^/-]*?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|-?\.\d+)[^\d(^/!]*", re.DOTALL
)


def bare(answer: str) -> str:
    """`answer` without the marks and words that models put around one."""
    return _PREFACE.sub(
        "", _WRAPPING.sub("", answer).replace("\N{MINUS SIGN}", "-").strip()
    ).strip()


def _number(text: str) -> Decimal | None:
    """The one number in `text`, which may have words around it, or working before an `=`."""
    match = _ONE_NUMBER.fullmatch(text.rpartition("=")[2])
    return Decimal(match[1].replace(",", "")) if match else None


def _tokens(text: str) -> list[Decimal | str]:
    """Its numbers, words and signs in order, whatever separates them."""
    return [
        Decimal(match[0]) if match["number"] else match[0].casefold()
        for match in _TOKEN.finditer(text)
    ]


FORMS: dict[str, Callable[[str], object]] = {"number": _number, "tokens": _tokens}
"""Each reads a text into a value that can be compared."""


def is_same(form: str, answer: str, reference: str) -> bool:
    read = FORMS[form]
    return bool(answer) and read(bare(answer)) == read(bare(reference))
