"""Reads exact expressions in SymPy's notation, as FrontierMath has them, without running them."""

import ast
import operator
from typing import Any

import sympy

from .values import Listing, Unreadable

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


def parse(text: str) -> Any:
    """The value of `text`: a SymPy expression or matrix, or a list or set of such values.

    Only integers, names, arithmetic and SymPy's mathematical functions are understood. No string
    ever reaches SymPy, which would evaluate it as Python.
    """
    try:
        return _build(ast.parse(" ".join(text.replace("^", "**").split()), mode="eval").body)
    except Unreadable:
        raise
    except SyntaxError:
        raise Unreadable("it is not in SymPy's notation, such as 2*sqrt(3)/5") from None
    except Exception as error:
        raise Unreadable(f"SymPy cannot read it ({type(error).__name__})") from None


def _build(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            return sympy.Integer(value)
        case ast.Constant(value=float()):
            raise Unreadable("a decimal is not exact: write a fraction")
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
    raise Unreadable(f"{ast.unparse(node)[:60]} is not arithmetic or a function that SymPy knows")


def as_answer(value: Any) -> Any:
    """A value of `parse` in the form that `matching.py` compares."""
    match value:
        case sympy.MatrixBase():
            return as_answer(value.tolist())
        case list():
            return Listing(tuple(map(as_answer, value)), "[]")
        case set():
            return Listing(tuple(map(as_answer, value)), "{}")
    return value
