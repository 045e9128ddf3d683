"""Prompts are Jinja files, in a `prompts` folder beside the module that uses them."""

from collections.abc import Collection
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_PACKAGE = Path(__file__).parent.parent


class Prompts:
    """The prompts of the module whose `__file__` is given."""

    def __init__(self, module_file: str) -> None:
        self._environment = _environment(Path(module_file).parent / "prompts")

    def render(self, name: str, /, **fields: object) -> str:
        return self._environment.get_template(f"{name}.jinja").render(fields).strip()


@cache
def compile_prompts() -> None:
    """Before any clock starts, or the arm with more prompts would pay for them on its own."""
    for folder in (*_PACKAGE.glob("harness/**/prompts"), *_PACKAGE.glob("solvers/**/prompts")):
        environment = _environment(folder)
        for name in environment.list_templates(["jinja"]):
            environment.get_template(name)


@cache
def _environment(folder: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader(folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def prompt_hashes(arms: Collection[str]) -> dict[str, str]:
    """A short hash of the prompts that all arms share, and of those in the folders of `arms`."""
    folders = [
        "harness",
        "harness/loops",
        "solvers",
        "solvers/team",
        *(f"solvers/{arm}" for arm in arms),
    ]
    return {
        path.relative_to(_PACKAGE).as_posix(): sha256(path.read_bytes()).hexdigest()[:12]
        for folder in folders
        for path in sorted((_PACKAGE / folder / "prompts").glob("*.jinja"))
    }
