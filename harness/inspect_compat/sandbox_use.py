"""Tells whether some code looked into the sample's sandbox."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from inspect_ai.util import SandboxEnvironment
from inspect_ai.util._sandbox.context import (
    sandbox_environments_context_var,
    sandbox_with_environments_context_var,
)


@contextmanager
def sandbox_use() -> Iterator[set[str]]:
    """The names of the methods by which this block read or ran anything, even without success."""
    used: set[str] = set()

    def noted(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            used.add(name)
            return method(*args, **kwargs)

        return call

    def watched(sandbox: SandboxEnvironment) -> SandboxEnvironment:
        twin = copy(sandbox)
        for name in ("exec", "read_file", "connection"):
            setattr(twin, name, noted(name, getattr(sandbox, name)))
        return twin

    sandboxes = sandbox_environments_context_var.get({})
    twins = sandbox_environments_context_var.set({k: watched(v) for k, v in sandboxes.items()})
    cache = sandbox_with_environments_context_var.set({})
    try:
        yield used
    finally:
        sandbox_with_environments_context_var.reset(cache)
        sandbox_environments_context_var.reset(twins)
