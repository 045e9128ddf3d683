"""Values as one-line YAML. PyYAML's emitter is too slow for a large graph."""

import json
import re
from typing import Any

# JSON leaves these as they are. YAML forbids them or reads them as line breaks.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_WORD = re.compile(r"(?!(?:true|false|null|yes|no|on|off|y|n)\Z)[a-z][a-z0-9_]*")
_quote = json.JSONEncoder(ensure_ascii=False).encode


def scalar(text: str | None) -> str:
    """A bare word where YAML would read it back as the same text, else a quoted string."""
    if text is None:
        return "null"
    if _WORD.fullmatch(text):
        return text
    quoted = _quote(text)
    if quoted.isascii() and "\x7f" not in quoted:
        return quoted
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def flow(value: Any) -> str:
    """Text, whole numbers, and lists and mappings of them, in flow style."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{name}: {flow(item)}' for name, item in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    return str(value) if isinstance(value, int) else scalar(value)
