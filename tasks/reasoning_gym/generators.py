"""The generators whose answers can be checked rightly, as `generators.yaml` lists them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from ...harness.errors import Refusal
from ...harness.inputs.settings import unknown


@dataclass(frozen=True)
class Generator:
    form: str = "plain"
    answers_in: str | None = None
    pass_mark: float | None = None
    note: str = ""


@cache
def _table() -> dict:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


@cache
def usable() -> dict[str, Generator]:
    rules = {name: {} for name in _table()["plain"]} | _table()["special"]
    return {name: Generator(**rules[name]) for name in sorted(rules)}


def require_usable(name: str) -> str:
    if reason := _table()["refused"].get(name):
        raise Refusal(f"The generator {name} can't be scored rightly: {reason}.")
    if name not in usable():
        raise Refusal(unknown("generator", name, usable()))
    return name
