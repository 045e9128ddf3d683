"""Keeps text from users and models from acting on the terminal."""

import re
from textwrap import TextWrapper

COLUMNS = 100

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """`text` with its control characters spelled out."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def wrapped(*lines: str) -> str:
    """`plain` lines, broken at spaces to fit `COLUMNS`. A long path stays whole, to be copied."""
    wrapper = TextWrapper(
        COLUMNS, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrapper.fill(plain(line)) for line in lines)
