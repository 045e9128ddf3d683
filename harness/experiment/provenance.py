"""Which versions and which code make a run. The run process adds the images."""

import platform
import sys
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from ..inputs.catalog import arm_file
from .plan import Plan

_PACKAGES = (
    *("cairn-eval", "inspect-ai", "openai", "anthropic"),
    *("openai-codex-cli-bin", "claude-agent-sdk", "inspect-swe"),
)
_ROOT = Path(__file__).parents[2]


def provenance_of_arms(plan: Plan) -> dict[str, dict[str, Any]]:
    """For each arm's label. Code is hashed, since a checkout changes under one version."""
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    ours = _hash(file for layer in ("graph", "harness", "solvers") for file in _code(_ROOT / layer))
    return {
        label: {"versions": versions, "cairn_code": ours, "arm_code": _arm_hash(entry.name)}
        for label, entry in zip(plan.arms, plan.experiment.arms, strict=True)
    }


def _arm_hash(name: str) -> str | None:
    """Of the package that defines the arm, or of its file and the modules that it has beside it."""
    file = arm_file(name)
    if file is None:  # It was typed into an interpreter.
        return None
    if file.with_name("__init__.py").exists():
        return _hash(_code(file.parent))
    loaded = {vars(module).get("__file__") for module in list(sys.modules.values()) if module}
    return _hash({file, *(each for each in file.parent.glob("*.py") if str(each) in loaded)})


def _code(folder: Path) -> list[Path]:
    return [*folder.rglob("*.py"), *folder.rglob("*.jinja")]


def _hash(files: Iterable[Path]) -> str:
    return sha256(b"\0".join(file.read_bytes() for file in sorted(files))).hexdigest()[:12]
