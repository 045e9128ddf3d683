"""Load tasks as `inspect eval` does, and steer the evals that we start."""

from typing import Any

from inspect_ai import Task
from inspect_ai._eval import loader
from inspect_ai._eval.task.util import task_run_dir
from inspect_ai._util.registry import registry_lookup
from inspect_ai.log._samples import sample_active
from inspect_ai.util import SandboxEnvironmentSpec
from inspect_ai.util._display import init_display_type
from inspect_ai.util._sandbox.paths import resolve_config_paths

__all__ = ["init_display_type", "registry_lookup"]


def load_tasks(spec: str, args: dict[str, Any]) -> list[Task]:
    """What `inspect eval` would load for `spec`, with each sandbox's files found as it would."""
    tasks = loader.load_tasks([spec], args)
    for task in tasks:
        task.sandbox = loader.resolve_task_sandbox(task, None)
        for sample in task.dataset:
            if sample.sandbox and sample.sandbox.config:
                config = resolve_config_paths(sample.sandbox.config, task_run_dir(task))
                sample.sandbox = SandboxEnvironmentSpec(sample.sandbox.type, config)
    return tasks


def current_log() -> str:
    """The file that the running sample will be logged in."""
    sample = sample_active()
    assert sample, "no sample is running"
    return sample.log_location
