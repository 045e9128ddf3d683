"""The forms that an answer may take, and when two of one form are the same. Nothing is run."""

import ast
import operator
import re
from collections import Counter
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import partial

from ..problems.finals import marked_answer

_LONGEST_EXPRESSION = 500

_WRAPPING = re.compile(r"\\text|\\[()\[\]]|\A\*\*|\*\*\Z|[$`°]")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}")
_PREFACE = re.compile(r"\A(?:the )?(?:final )?(?:result|output)(?: is:?|:)", re.IGNORECASE)
_DECIMAL = r"-?\d+(?:\.\d+)?"
_TOKEN = re.compile(rf"(?P<number>{_DECIMAL})(?!\w)|\w+|[^\s,;:.|\[\](){{}}'\"]")
_ONE_NUMBER = re.compile(
    r"[^\d(^/]*?(?<![\w.-])(-?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?(?:e[-+]?\d{1,3})?)"
    r"(?!\w)[^\d(^/!%]*",
    re.IGNORECASE,
)
_CHANGES_A_NUMBER = re.compile(
    r"\b(not|negative|minus|than|thousand|\w+illion)\b|sqrt|[√<>]|- +\d", re.IGNORECASE
)
_SIGNS = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "\N{MULTIPLICATION SIGN}": "*",
        "\N{DIVISION SIGN}": "/",
    }
)
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def bare(answer: str) -> str:
    """`answer` without the marks and words that models put around one."""
    text = _WRAPPING.sub("", _PREFACE.sub("", marked_answer(answer).strip()).strip())
    text = re.sub(r"\\times|\\cdot", "*", text)
    return _LATEX_FRACTION.sub(r"\1/\2", text).translate(_SIGNS).strip()


def _number(text: str) -> Decimal:
    """The one number in `text`, which may have words around it, or working before an `=`."""
    stated = text if "\n" in text else text.replace("!=", " not ").rpartition("=")[2]
    if (match := _ONE_NUMBER.fullmatch(stated)) and not _CHANGES_A_NUMBER.search(stated):
        return Decimal(match[1].replace(",", ""))
    raise ValueError("it is not one number")


def _tokens(text: str) -> list[Decimal | str]:
    """Its numbers, words and signs in order, whatever separates them."""
    return [
        Decimal(match[0]) if match["number"] else match[0].casefold()
        for match in _TOKEN.finditer(text)
    ]


def _plain(answer: str, reference: str) -> bool:
    if re.fullmatch(_DECIMAL, reference):
        return _number(answer) == Decimal(reference)
    wanted = _tokens(reference)
    return _tokens(answer) == wanted if wanted else "".join(answer.split()) == reference


def _digits(answer: str, reference: str) -> bool:
    """A grid's cells, whatever is drawn between them."""
    return re.findall(r"\d", answer) == re.findall(r"\d", reference)


def _rounded(answer: str, reference: str, *, error: str = "", order: Callable = list) -> bool:
    """To within `error`, or else within one in the reference's last place."""
    given, wanted = (order(map(Decimal, re.findall(_DECIMAL, x))) for x in (answer, reference))
    return all(
        abs(a - b) <= Decimal(error or f"1e{b.as_tuple().exponent}")
        for a, b in zip(given, wanted, strict=True)
    )


def _float(answer: str, reference: str) -> bool:
    """The reference has been through binary floating point."""
    return abs(_number(answer) - Decimal(reference)) <= abs(Decimal(reference)) / 10**14


def _three_figures(answer: str, reference: str) -> bool:
    """A decimal, or a fraction."""
    above, is_fraction, below = answer.rpartition("=")[2].partition("/")
    given = _number(above) / (_number(below) if is_fraction else 1)
    wanted, rounding = Decimal(reference), Context(3, ROUND_HALF_UP)
    # Half-way between two roundings, either is right.
    return rounding.plus(given) in (rounding.plus(wanted), Context(3).plus(wanted))


def _complex(answer: str, reference: str) -> bool:
    given, wanted = (
        complex(re.sub(r"[\s*]", "", text.rpartition("=")[2]).rstrip(".").replace("i", "j"))
        for text in (answer, reference)
    )
    return abs(given - wanted) < 0.01


def _factors(answer: str, reference: str) -> bool:
    def count(text: str) -> Counter[int]:
        factors: Counter[int] = Counter()
        for base, power in re.findall(r"(\d+)(?:(?:\^|\*\*)\{?(\d+))?", text.rpartition("=")[2]):
            factors[int(base)] += int(power or 1)
        return factors

    return count(answer) == count(reference)


def _expression(answer: str, reference: str) -> bool:
    """The same numbers, each used once, make the same value."""
    given = answer.partition("=")[0].strip()
    if len(given) > _LONGEST_EXPRESSION or not re.fullmatch(r"[\d\s()+*/-]+", given):
        return False
    numbers, wanted = (sorted(re.findall(r"\d+", text)) for text in (given, reference))
    value, target = (_value(ast.parse(text, mode="eval").body) for text in (given, reference))
    return numbers == wanted and value == target


def _value(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(int(number)):
            return Fraction(number)
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left), _value(right))
    raise ValueError("it is not arithmetic")


FORMS: dict[str, Callable[[str, str], bool]] = {
    "plain": _plain,
    "exact": operator.eq,
    "digits": _digits,
    "last_place": _rounded,
    "two_places": partial(_rounded, error="0.01"),
    "roots": partial(_rounded, error="0.0001", order=sorted),
    "float": _float,
    "three_figures": _three_figures,
    "complex": _complex,
    "factors": _factors,
    "expression": _expression,
}


def is_same(form: str, answer: str, reference: str) -> bool:
    try:
        return FORMS[form](bare(answer), bare(reference))
    except (ValueError, ArithmeticError, SyntaxError, RecursionError):
        return False
