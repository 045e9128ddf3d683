"""Reads exact SymPy expressions without running them as code, and proves two of them equal.

SymPy can take for ever over a short expression, so `equality.py` runs this file as a program of
its own, which is why it imports nothing from the package.
"""

import ast
import json
import operator
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy

MEMORY_BYTES = 2 * 2**30

_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_CONSTANTS = {"e": sympy.E} | {
    name: getattr(sympy, name)
    for name in ("pi", "E", "I", "oo", "EulerGamma", "Catalan", "GoldenRatio")
}
_FUNCTIONS = {name: getattr(sympy.functions, name) for name in sympy.functions.__all__} | {
    "abs": sympy.Abs,
    "Integer": operator.pos,
    "S": operator.pos,
    "Rational": lambda numerator, denominator=1: numerator / denominator,
    "CRootOf": sympy.CRootOf,
    "Matrix": sympy.ImmutableMatrix,
}


class NotExact(ValueError):
    """The text is not an exact expression. The message says which part."""


def parse(text: str) -> Any:
    """The value of `text`: a SymPy expression or matrix, or a list or set of such values.

    Only integers, names, arithmetic and SymPy's mathematical functions are understood. No string
    ever reaches SymPy, which would evaluate it as Python.
    """
    try:
        return _build(ast.parse(" ".join(text.replace("^", "**").split()), mode="eval").body)
    except NotExact:
        raise
    except SyntaxError:
        raise NotExact("it is not in SymPy's notation, such as 2*sqrt(3)/5") from None
    except Exception as error:
        raise NotExact(f"SymPy cannot read it ({type(error).__name__})") from None


def _build(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            return sympy.Integer(value)
        case ast.Constant(value=float()):
            raise NotExact("a decimal is not exact: write a fraction")
        case ast.Name(id=name):
            return _CONSTANTS[name] if name in _CONSTANTS else sympy.Symbol(name)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_build(operand))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_build(left), _build(right))
        case ast.Call(ast.Name(id=name), arguments, keywords=[]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*map(_build, arguments))
        case ast.List(items) | ast.Tuple(items):
            return [_build(item) for item in items]
        case ast.Set(items):
            return {_build(item) for item in items}
    raise NotExact(f"{ast.unparse(node)[:60]} is not arithmetic or a function that SymPy knows")


def are_equal(a: Any, b: Any) -> bool:
    """Whether SymPy can prove the two values equal. Numerical agreement is never enough."""
    a, b = (x.tolist() if isinstance(x, sympy.MatrixBase) else x for x in (a, b))
    match a, b:
        case list(), list():
            return len(a) == len(b) and all(map(are_equal, a, b))
        case set(), set():
            return _is_subset(a, b) and _is_subset(b, a)
        case sympy.Expr(), sympy.Expr():
            return a == b or _is_zero(a - b)  # pyright: ignore[reportOperatorIssue]
    return False


def _is_subset(a: set[Any], b: set[Any]) -> bool:
    return all(any(are_equal(x, y) for y in b) for x in a)


def _is_zero(difference: Any) -> bool:
    if _is_plainly_nonzero(difference):
        return False
    return any(form == 0 for form in _simpler_forms(difference))


def _is_plainly_nonzero(difference: Any) -> bool:
    """Settles most wrong answers at once. Rounding noise would change with the precision."""
    if not difference.is_number:
        return False
    coarse, fine = difference.evalf(30), difference.evalf(200)
    with suppress(TypeError):  # It has no numerical value.
        return bool(abs(coarse - fine) * 10**20 < abs(fine))
    return False


def _simpler_forms(difference: Any) -> Iterator[Any]:
    yield sympy.expand(difference)
    yield sympy.simplify(difference)
    yield sympy.simplify(sympy.expand(difference, func=True, trig=True))
    yield sympy.simplify(sympy.expand(difference.rewrite(sympy.exp)))
    if difference.is_number:
        x = sympy.Dummy()
        with suppress(sympy.polys.polyerrors.NotAlgebraic):
            yield sympy.minimal_polynomial(difference, x) - x


def _serve() -> None:
    """Print `ready` once the reference is read, then the verdict, unless the limits strike."""
    request = json.load(sys.stdin)
    sys.set_int_max_str_digits(0)
    sys.setrecursionlimit(10_000)
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    # With no handler the kernel ends the process, even inside C code or if the harness has died.
    # It counts CPU time, or a host kept busy by an arm's many sessions would change the verdict.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, request["seconds"])
    reference = parse(request["reference"])
    print("ready", flush=True)
    try:
        print("equal" if are_equal(parse(request["value"]), reference) else "unequal")
    except NotExact as error:
        print(f"inexact {error}")


if __name__ == "__main__":
    _serve()
