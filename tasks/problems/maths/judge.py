"""The two questions that the prover answers. Each yields its findings as it comes to them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sympy

from . import notation, sympy_notation
from .matching import Matcher
from .proofs import agree, may_be_equal, proved_equal, within
from .spelling import as_words, only_value_in, readings, with_unit_as_text
from .values import Listing, Measure, Named, Unreadable, Words


def flaws(references: list[tuple[str, str]]) -> Iterator[str]:
    """For each reference and its answer type, why it can't be read, or nothing if it can."""
    for text, answer_type in references:
        try:
            _values(text, answer_type, is_reference=True)
            yield ""
        except Unreadable as flaw:
            yield str(flaw)


def compare(value: str, reference: str, answer_type: str, tolerance: str | None) -> Iterator[str]:
    """Yields outcomes, of which the last one stands if time runs out.

    The first is `unproved`, once the reference is read. It may be followed by `agrees`, and
    ends with `equal`, `unequal`, `agrees` or `unreadable` and a reason.
    """
    wanted = _values(reference, answer_type, is_reference=True)
    yield "unproved"
    try:
        if answer_type == "math" and _are_the_same_words(value, reference, wanted[0]):
            yield "equal"
            return
        pairs = [(a, b) for a in _submitted(value, answer_type) for b in wanted]
    except Unreadable as flaw:
        yield f"unreadable {flaw}"
        return

    def holds(equal: Any) -> bool:
        return any(
            Matcher(equal).matches(a, b)
            for a, b in pairs
            if answer_type == "math" or _have_one_shape(a, b)
        )

    if tolerance:
        size = Fraction(tolerance.removesuffix("%")) / (100 if "%" in tolerance else 1)
        is_close = within(
            sympy.Rational(size.numerator, size.denominator), relative="%" in tolerance
        )
        yield "equal" if holds(is_close) else "unequal"
    elif not holds(may_be_equal):
        yield "unequal"
    else:
        if holds(agree):
            yield "agrees"
        if holds(proved_equal):
            yield "equal"


def _submitted(text: str, answer_type: str) -> list[Any]:
    """What a submission may mean. Unlike a reference, it may be a sentence or have a bare unit."""
    if answer_type != "math":
        return _values(text, answer_type)
    measures = []
    if marked := with_unit_as_text(text):
        with suppress(Unreadable):
            measures = [each for each in _values(marked, answer_type) if _is_amount(each)]
    try:
        return _values(text, answer_type) + measures
    except Unreadable:
        if measures:
            return measures
        if value := only_value_in(text):
            return _values(value, answer_type)
        raise


def _is_amount(value: Any) -> bool:
    if isinstance(value, Named):
        return _is_amount(value.value)
    return isinstance(value, Measure) and getattr(value.value, "is_number", False)


def _values(text: str, answer_type: str, *, is_reference: bool = False) -> list[Any]:
    """What `text` may mean, the likeliest first."""
    if answer_type == "sympy":
        return [sympy_notation.as_answer(sympy_notation.parse(text))]
    likeliest, *others = readings(_without_approximation(text))
    values = []
    for plain in others:
        with suppress(Unreadable):
            values.append(notation.read(plain, is_reference=is_reference))
    try:
        return [notation.read(likeliest, is_reference=is_reference), *values]
    except Unreadable:
        if values:
            return values
        raise


def _without_approximation(text: str) -> str:
    """`1/3 ≈ 0.33` says 1/3, and `x ≈ 0.33` says 0.33."""
    exact, *approximate = re.split(r"≈|\\approx(?![A-Za-z])", text, maxsplit=1)
    if approximate and re.fullmatch(r"[\s$]*(\\?[A-Za-z]+(_\w|_\{.*\})?)?\s*", exact):
        return approximate[0]
    return exact if approximate and re.fullmatch(r"[\s$\d.-]+", approximate[0]) else text


def _are_the_same_words(value: str, reference: str, wanted: Any) -> bool:
    """Words need no `\\text` around them on both sides, and neither does a choice such as (E)."""
    given = readings(value)[0]
    is_words = isinstance(wanted, Words) or (given.startswith("“") and given.endswith("”"))
    return is_words and as_words(given) == as_words(readings(reference)[0])


def _have_one_shape(a: Any, b: Any) -> bool:
    """In SymPy's notation a set of one is not its member."""
    return isinstance(a, Listing) == isinstance(b, Listing)
