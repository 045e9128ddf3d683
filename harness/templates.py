"""Prompts are Jinja files, in a `prompts` folder beside the module that uses them."""

from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_PACKAGE = Path(__file__).parent.parent


class Prompts:
    """The prompts of the module whose `__file__` is given."""

    def __init__(self, module_file: str) -> None:
        environment = Environment(
            loader=FileSystemLoader(Path(module_file).parent / "prompts"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._template = environment.get_template

    def render(self, name: str, /, **fields: object) -> str:
        return self._template(f"{name}.jinja").render(fields).strip()


def prompt_hashes() -> dict[str, str]:
    """A short hash of every prompt that ships with cairn, for an experiment's record."""
    return {
        path.relative_to(_PACKAGE).as_posix(): sha256(path.read_bytes()).hexdigest()[:12]
        for layer in ("harness", "solvers")
        for path in sorted((_PACKAGE / layer).rglob("prompts/*.jinja"))
    }
