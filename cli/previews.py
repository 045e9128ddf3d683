"""The part of a dry run that shows what arms will get of each suite."""

import asyncio
import sys
from collections.abc import Iterator

from inspect_ai.util import ComposeConfig, SandboxEnvironmentSpec, registry_info

from ..harness.errors import Refusal
from ..harness.experiment.plan import Plan, Suite
from ..harness.experiment.preview import Preview, Unsuitable, preview
from ..harness.inputs.network import route_out
from ..harness.sandboxes.choose import kind_of
from ..harness.sandboxes.configs import DockerConfig
from .terminal import plain

SHOWN_CHARACTERS = 1200
"""Of each message. A longer one is shown by its start and its end."""


def describe_suites(plan: Plan) -> tuple[list[str], list[str]]:
    """Lines for the summary, and lines of detail. It refuses a suite as the real run would."""
    warnings, details = [], []
    for name, suite in plan.suites.items():
        try:
            found = asyncio.run(preview(name, plan, _note))
            warnings += _network(name, suite)
        except Unsuitable:
            raise
        except Refusal as refusal:
            warnings.append(f"Not ready to run: {refusal}")
        else:
            details += _details(name, suite, found)
    return warnings, details


def _note(text: str) -> None:
    print(plain(text), file=sys.stderr)


def _network(name: str, suite: Suite) -> Iterator[str]:
    chosen = [sample for sample in suite.task.dataset if str(sample.id) in suite.samples]
    routes = [(sample.id, route) for sample in chosen if (route := route_out(suite.task, sample))]
    if routes:
        yield (
            f"Warning: {len(routes)} of the {len(chosen)} tasks of {name} would have a network "
            f"under `inspect eval` ({routes[0][0]}: {routes[0][1]}), and here have none. If agents "
            "or the scorer need it, right answers will fail. `cairn validate --oracle` shows that."
        )


def _details(name: str, suite: Suite, found: Preview) -> Iterator[str]:
    scorers = [registry_info(each).name.rpartition("/")[2] for each in suite.task.scorer or ()]
    when = "each answer as it comes" if suite.scoring == "checked" else "once, at the end"
    later = ", after the solver's own last steps" if found.has_later_steps else ""
    yield from (
        "",
        f"What every arm gets of {name}/{found.task}, beside its own prompts and tools:",
    )
    yield f"  Tools: {', '.join(found.tools)}"
    yield f"  Scorer: {', '.join(scorers)} ({when}{later})"
    yield f"  Sandbox: {_sandbox(suite.samples[found.task].sandbox)}, with no route out"
    for role, text in found.prompts:
        yield f"  Prompt, {role}:"
        yield from (f"    {line}" for line in _shortened(text.strip()).splitlines())


def _sandbox(spec: SandboxEnvironmentSpec | None) -> str:
    assert spec
    if (kind := kind_of(spec)) == "bwrap":
        return "bubblewrap"
    config = DockerConfig.of(spec.config)
    source = config.compose or config.dockerfile or config.image or "the base image"
    if isinstance(source, ComposeConfig):
        source = ", ".join(each.image or str(each.build) for each in source.services.values())
    return f"{kind}, from {source}"


def _shortened(text: str) -> str:
    half, left_out = SHOWN_CHARACTERS // 2, len(text) - SHOWN_CHARACTERS
    if left_out <= 0:
        return text
    return f"{text[:half]}\n[{left_out:,} more characters]\n{text[-half:]}"
