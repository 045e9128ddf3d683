"""Tells what some code did with the sample's sandbox, and can keep it from changing anything."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from inspect_ai.util import SandboxEnvironment
from inspect_ai.util._sandbox.context import (
    sandbox_environments_context_var,
    sandbox_with_environments_context_var,
)

_READS = "read_file"
_MAY_WRITE = ("exec", "exec_remote", "write_file", "connection")


@dataclass
class SandboxUse:
    methods: set[str] = field(default_factory=set)
    """Those that were called, even without success."""
    read_errors: list[Exception] = field(default_factory=list)

    @property
    def more_than_reading(self) -> bool:
        return bool(self.methods - {_READS})


@contextmanager
def sandbox_use(use: SandboxUse, *, read_only: bool) -> Iterator[None]:
    """Note this block's calls in `use`. If `read_only`, all but reading raise PermissionError."""

    def noted(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        async def call(*args: Any, **kwargs: Any) -> Any:
            use.methods.add(name)
            if read_only and name != _READS:
                raise PermissionError(f"{name} is not allowed while agents are at work")
            try:
                return await method(*args, **kwargs)
            except Exception as error:
                use.read_errors += [error] if name == _READS else []
                raise

        return call

    def watched(sandbox: SandboxEnvironment) -> SandboxEnvironment:
        twin = copy(sandbox)
        for name in (_READS, *_MAY_WRITE):
            setattr(twin, name, noted(name, getattr(sandbox, name)))
        if read_only:  # Or the provider's own object would be a way round.
            setattr(twin, "as_type", lambda kind: watched(sandbox.as_type(kind)))  # noqa: B010
        return twin

    sandboxes = sandbox_environments_context_var.get({})
    twins = sandbox_environments_context_var.set({k: watched(v) for k, v in sandboxes.items()})
    cache = sandbox_with_environments_context_var.set({})
    try:
        yield
    finally:
        sandbox_with_environments_context_var.reset(cache)
        sandbox_environments_context_var.reset(twins)
