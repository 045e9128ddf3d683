"""Tells whether a task, as its authors set it up, can reach the Internet. Here none can."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.util import ComposeConfig

from .documents import read_document


def route_out(task: Task, sample: Sample) -> str | None:
    """What would give `sample`, as the task has it, a route out under plain `inspect eval`."""
    own = sample.sandbox if sample.sandbox and sample.sandbox.config else None
    spec = own or task.sandbox or sample.sandbox
    match spec and spec.config:
        case None if spec and spec.type == "local":
            return "a `local` sandbox has this host's network"
        case ComposeConfig() as config:
            compose = config.model_dump(by_alias=True, exclude_none=True)
            services = _open_services(compose, Path.cwd(), ())
        case str() as file if Path(file).suffix in (".yaml", ".yml"):
            services = _open_in_file(Path(file), ())
        case _:  # Inspect gives a bare image or Dockerfile no network, and ours have none.
            return None
    name = next(services, None)
    return name and f"its service {name!r} has a route out"


def _open_in_file(file: Path, includers: tuple[Path, ...]) -> Iterator[str]:
    if file.resolve() not in includers:
        yield from _open_services(read_document(file), file.parent, (*includers, file.resolve()))


def _open_services(compose: Any, folder: Path, includers: tuple[Path, ...]) -> Iterator[str]:
    """It is a compose file that `prepare` has accepted."""
    networks = compose.get("networks") or {}
    closed = {name for name in networks if (networks[name] or {}).get("internal")}
    for name, service in (compose.get("services") or {}).items():
        joined = set(service.get("networks") or ["default"])
        mode = service.get("network_mode")
        if not service.get("profiles") and mode != "none" and (mode or joined - closed):
            yield name
    for include in compose.get("include") or ():
        path = include if isinstance(include, str) else include["path"]
        yield from _open_in_file(folder / path, includers)
