"""Keeps text from users and models from acting on the terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """`text` with its control characters spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))
