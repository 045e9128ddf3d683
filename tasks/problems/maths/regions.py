"""Sets of real numbers, however they are written: `(0, 1]`, `0 < x ≤ 1` or `x < 0, x > 1`."""

from contextlib import suppress
from typing import Any

import sympy

from .values import Listing, Named, Relation, Unreadable

MIRRORED = {"<": ">", ">": "<", "≤": "≥", "≥": "≤", "=": "=", "≠": "≠"}

_OPERATORS = {"∪": sympy.Union, "∩": sympy.Intersection, "∖": sympy.Complement}
_SOLUTIONS = {
    "<": lambda bound: sympy.Interval.open(-sympy.oo, bound),
    "≤": lambda bound: sympy.Interval(-sympy.oo, bound),
    ">": lambda bound: sympy.Interval.open(bound, sympy.oo),
    "≥": lambda bound: sympy.Interval(bound, sympy.oo),
    "≠": lambda bound: sympy.Interval(-sympy.oo, sympy.oo) - sympy.FiniteSet(bound),
}


def combine(left: Any, operator: str, right: Any) -> Any:
    return _OPERATORS[operator](as_region(left), right)


def as_region(value: Any) -> Any:
    """`value` as a SymPy set."""
    match value:
        case sympy.Set():
            return sympy.Interval(-sympy.oo, sympy.oo) if value is sympy.S.Reals else value
        case Named(_, inner):
            return as_region(inner)
        case Relation() if region := region_of(value):
            return region.value
        case Listing(items, "{}") if all(map(_is_real, items)):
            return sympy.FiniteSet(*items)
        case Listing(items, "") if len(variables(value)) < 2:
            return sympy.Union(*map(as_region, items))
        case Listing((start, end), "()" | "(]" | "[)" | "[]" as brackets):
            if _is_real(start) and _is_real(end) and not (end - start).is_nonpositive:
                return sympy.Interval(start, end, brackets[0] == "(", brackets[1] == ")")
        case _ if _is_real(value):
            return sympy.FiniteSet(value)
    raise Unreadable("it is not a set of real numbers")


def region_of(relation: Relation) -> Named | None:
    """The variable and its values, if `relation` only puts numbers on either side of it."""
    sides, signs = relation.sides, relation.signs
    places = [n for n, side in enumerate(sides) if not _is_real(side) or not side.is_number]
    if len(places) != 1 or not isinstance(sides[at := places[0]], sympy.Symbol):
        return None
    bounds = [(MIRRORED.get(signs[at - 1], ""), sides[at - 1])] if at else []
    bounds += [(signs[at], sides[at + 1])] if at < len(signs) else []
    with suppress(KeyError):
        if len(bounds) == len(signs):
            parts = [_SOLUTIONS[sign](bound) for sign, bound in bounds]
            return Named(sides[at], sympy.Intersection(*parts))
    return None


def variables(value: Any) -> set[Any]:
    """The variables whose values `value` gives."""
    match value:
        case Named(name, _):
            return {name}
        case Relation() if region := region_of(value):
            return {region.name}
        case Listing(items, ""):
            return set().union(*map(variables, items))
    return set()


def is_region(value: Any) -> bool:
    """Whether `value` can only be meant as a region, unlike `(1, 2)`, which may be a point."""
    match value:
        case Named(_, inner):
            return is_region(inner)
        case Relation():
            return region_of(value) is not None
        case Listing(items, ""):
            return len(variables(value)) < 2 and any(map(is_region, items))
        case Listing(items, "()" | "(]" | "[)" | "[]"):
            return len(items) == 2 and any(end in (sympy.oo, -sympy.oo) for end in items)
    return isinstance(value, sympy.Set)


def _is_real(value: Any) -> bool:
    return (
        isinstance(value, sympy.Expr)
        and not value.is_Matrix
        and value.is_extended_real is not False
    )
