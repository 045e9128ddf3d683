"""Runs inside the checker's sandbox: calls a submission's `answer()` and reports its value as text.

The submission shares this process and can forge the report. That gains it nothing, since the
reference is not here and the report is only ever parsed.
"""

import importlib
import json
import numbers
import os
import sys
import tempfile
from pathlib import Path
from typing import Any


class Unfit(Exception):
    """The value is of no kind that can be an exact answer."""


def spell(value: Any) -> str:
    """`value` in SymPy's notation."""
    sympy, numpy = sys.modules.get("sympy"), sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray | numpy.generic):
        value = value.tolist()
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        numerator, denominator = int(value.numerator), int(value.denominator)
        return str(numerator) if denominator == 1 else f"{numerator}/{denominator}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(map(spell, value))}}}"
    if sympy and isinstance(value, sympy.Poly | sympy.AlgebraicNumber):
        return spell(value.as_expr())
    if sympy and isinstance(value, sympy.Basic | sympy.MatrixBase):
        return sympy.sstr(value)
    raise Unfit(f"answer() returned a {type(value).__name__}, which is not an exact value")


def call_answer(code: str, max_characters: int) -> str:
    """The report: `value` and the value, or `failure` and the reason."""
    # A real module, so that multiprocessing and numba's cache can find its functions again.
    os.chdir(tempfile.mkdtemp())
    sys.path.insert(0, str(Path.cwd()))
    sys.set_int_max_str_digits(0)
    try:
        Path("submission.py").write_text(code, encoding="utf-8")
        value = importlib.import_module("submission").answer()
        sys.set_int_max_str_digits(max_characters)
        return f"value {spell(value)}"
    except Unfit as error:
        return f"failure {error}"
    except BaseException as error:
        return f"failure it raised {type(error).__name__}: {error}"


def main() -> None:
    request = json.load(sys.stdin)
    report = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace")
    print("started", file=sys.stderr, flush=True)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    print(call_answer(**request), file=report, flush=True)
    os._exit(0)  # Don't wait for threads that the submission left running.


if __name__ == "__main__":
    main()
