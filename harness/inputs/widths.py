"""Each width of `reasoning-gym` is a suite of its own, so that each gets its own verdict.

The width ends the suite's name, as in `reasoning-gym-w4`. A label may come before it, as in
`reasoning-gym-hard-w4`, so that one experiment can hold several choices of problems.
"""

import re
from collections.abc import Mapping
from typing import Any

from ..errors import Refusal

_NAME = re.compile(r"(?:cairn_eval/)?reasoning[-_]gym(-[\w-]+?)??(?:-w(\d+))?", re.IGNORECASE)


def is_reasoning_gym(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def by_width(name: str, args: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The suites that `name` stands for, with the arguments of each. Most stand for themselves."""
    match = _NAME.fullmatch(name)
    if not match:
        return {name: dict(args)}
    label, named = match.groups("")
    widths = _widths(args.get("width", named or 1))
    if named and widths != [int(named)]:
        raise Refusal(f"{name} has the width {named}. For another, name the suite reasoning-gym.")
    return {f"reasoning-gym{label.lower()}-w{n}": {**args, "width": n} for n in widths}


def _widths(given: object) -> list[int]:
    parts = given if isinstance(given, list | tuple) else str(given).split(",")
    if not parts or not all(re.fullmatch(r"\s*\d{1,9}\s*", str(part)) for part in parts):
        raise Refusal(f"width: write a whole number, or several as in 1,4, not {given!r:.60}")
    return [int(part) for part in parts]
