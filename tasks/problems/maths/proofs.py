"""Whether two expressions agree numerically, and whether they can be proved equal.

Digits can refute a claim of equality. They never establish one.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import lcm
from typing import Any

import sympy

DIGITS = 50

_WHOLE_POINTS = (3, 8, 5, 6, 11, 4, 13, 2)
_OTHER_POINTS = (sympy.Rational(-7, 3), sympy.Rational(5, 7))


def agree(a: Any, b: Any) -> bool:
    """Whether they are the same to `DIGITS` digits, with small whole numbers for any variables.

    It may be all that holds of a right answer, where the problem says that n is a whole number.
    """
    if a == b:
        return True
    compared = False
    for difference in _samples(a - b, _WHOLE_POINTS):
        if _is_plainly_nonzero(difference):
            return False
        compared = compared or _is_tiny(difference)
    return compared


def may_be_equal(a: Any, b: Any) -> bool:
    return a == b or not any(map(_is_plainly_nonzero, _samples(a - b, _WHOLE_POINTS)))


def proved_equal(a: Any, b: Any) -> bool:
    if a == b:
        return True
    difference = a - b
    if any(map(_is_plainly_nonzero, _samples(difference, (_WHOLE_POINTS[0], *_OTHER_POINTS)))):
        return False
    return any(form == 0 for form in _simpler_forms(difference))


def within(tolerance: Any, *, relative: bool) -> Any:
    """The test for a problem that allows numbers an error."""

    def is_close(a: Any, b: Any) -> bool:
        if not (a.is_number and b.is_number and a.is_finite and b.is_finite):
            return proved_equal(a, b)
        return bool((abs(a - b) - tolerance * (abs(b) if relative else 1)).evalf(DIGITS) <= 0)

    return is_close


def _samples(expression: Any, points: tuple[Any, ...]) -> Iterator[Any]:
    """Its value at each point, with a different number for each variable."""
    names = sorted(expression.free_symbols, key=str)
    for start in range(len(points) if names else 1):
        values = (points[(start + n) % len(points)] + n // len(points) for n in range(len(names)))
        with suppress(ValueError, TypeError, ZeroDivisionError):  # It has none there.
            yield expression.xreplace(dict(zip(names, map(sympy.Rational, values), strict=True)))


def _is_plainly_nonzero(difference: Any) -> bool:
    """Settles most wrong answers at once. Rounding noise would change with the precision."""
    if difference.is_Rational:
        return difference != 0
    with suppress(TypeError):  # It has no numerical value.
        coarse, fine = difference.evalf(30), difference.evalf(200)
        return bool(abs(coarse - fine) * 10**20 < abs(fine))
    return False


def _is_tiny(difference: Any) -> bool:
    with suppress(TypeError):
        return bool(abs(difference.evalf(DIGITS, maxn=1000)) * 10**DIGITS < 1)
    return False


def _simpler_forms(difference: Any) -> Iterator[Any]:
    """Expressions that are zero only if `difference` is, the cheapest first."""
    yield sympy.expand(difference)
    yield sympy.expand(sympy.numer(sympy.together(difference)))
    if difference.is_number and _is_tiny(difference):
        yield from _exponentials(difference)
    yield sympy.simplify(difference)
    yield sympy.simplify(sympy.expand(difference, func=True, trig=True))
    yield sympy.simplify(sympy.expand(difference.rewrite(sympy.exp)))
    yield _zero_if_algebraic_zero(difference)


def _exponentials(tiny: Any) -> Iterator[Any]:
    """For a sum of logarithms or of angles, such as atan(1/2) + atan(1/3) - π/4.

    If exp(n d) or exp(i n d) is 1, then d is a multiple of 2π/n in size, and so a tiny d is 0.
    """
    terms = sympy.expand(tiny).as_coefficients_dict()
    if (n := lcm(*(weight.q for weight in terms.values()))) > 1000:
        return
    if all(isinstance(term, sympy.log) for term in terms):
        powers = [term.args[0] ** (n * weight) for term, weight in terms.items()]
    elif tiny.has(sympy.atan, sympy.asin, sympy.acos, sympy.acot):
        powers = [
            (sympy.cos(term) + sympy.I * sympy.sin(term) * sympy.sign(weight)) ** abs(n * weight)
            for term, weight in terms.items()
        ]
    else:
        return
    yield (less_one := sympy.expand(sympy.Mul(*powers) - 1))
    yield _zero_if_algebraic_zero(less_one)


def _zero_if_algebraic_zero(number: Any) -> Any:
    x = sympy.Dummy()
    with suppress(sympy.polys.polyerrors.NotAlgebraic):
        if number.is_number:
            return sympy.minimal_polynomial(number, x) - x
    return number
