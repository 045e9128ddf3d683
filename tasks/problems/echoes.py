"""Spots an answer that only hands back what the problem asks to have worked out.

It has the right value, so the comparison of values would accept it.
"""

import re

_ASKED_FOR = re.compile(
    r"\b(?:simplify|evaluate|compute|calculate|factor(?:i[sz]e)?|expand|express|what is|value of"
    r"|denominator of)\b"
    r"(?:(?!larg|small|great|least|max|min|median|mode)[a-z\s:,]){0,40}?"
    r"(?:\$\$?([^$]+)\$|\\[(\[](.+?)\\[])]|([-(\d][-+*/^()×\d .]*))",
    re.IGNORECASE | re.DOTALL,
)
_SAME = {r"\\cdot|\\times|×": "*", r"\*\*": "^", r"\\[dt]frac": r"\\frac"}
_UNSEEN = re.compile(r"\\(?:left|right|displaystyle|[,;! ])|[\s${}]|[.?,=]+\s*$")


def is_echo(answer: str, statement: str, reference: str) -> bool:
    asked = {_spelling("".join(formula)) for formula in _ASKED_FOR.findall(statement)}
    given = _spelling(answer)
    is_number = re.fullmatch(r"[-\d.]+", given)
    return given in asked and given != _spelling(reference) and not is_number


def _spelling(formula: str) -> str:
    for spellings, one in _SAME.items():
        formula = re.sub(spellings, one, formula)
    return _UNSEEN.sub("", formula)
