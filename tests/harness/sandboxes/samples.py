"""Running a piece of a test inside a real Inspect sample."""

import re
import tempfile

import anyio
import docker
import pytest
import yaml
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.solver import solver
from inspect_ai.util import SandboxEnvironmentSpec

from cairn_eval.harness.sandboxes.choose import isolate
from cairn_eval.harness.sandboxes.quota import Quota
from cairn_eval.harness.sandboxes.shell import Shell

KINDS = ["bwrap", pytest.param("docker", marks=pytest.mark.docker)]


def spec_of(kind, **quota):
    return isolate(None, kind=kind, quota=Quota(**quota))


def in_sample(spec, work, *, time_limit=None, **sample):
    """What the coroutine function `work` returns, or raises, as the solver of one sample."""
    results, errors = [], []

    @solver
    def doing_the_work():
        async def solve(state, generate):
            try:
                results.append(await work())
            except Exception as error:
                errors.append(error)
            return state

        return solve

    task = Task([Sample("Work.", **sample)], solver=doing_the_work(), sandbox=spec)
    with tempfile.TemporaryDirectory() as logs:
        [log] = eval(task, model="none", display="none", log_dir=logs, time_limit=time_limit)
    if errors:
        raise errors[0]
    assert log.status == "success", log.error
    return results[0] if results else None


async def eventually(condition, seconds=60):
    """Wait until the coroutine function `condition` gives something true."""
    with anyio.fail_after(seconds):
        while not await condition():
            await anyio.sleep(0.05)


async def bash(command, session="s001", *, timeout=120, max_bytes=10_000):
    return await Shell(session).run(command, timeout=timeout, max_bytes=max_bytes)


async def sleepers(sandbox):
    """The argument of each live `sleep 7…`, which is what the tests leave running."""
    listing = await sandbox.exec(["ps", "-eo", "args"])
    return sorted(re.findall(r"^sleep (7\d*)$", listing.stdout, re.MULTILINE))


async def until_sleepers_are(sandbox, expected):
    async def as_expected():
        return await sleepers(sandbox) == expected

    await eventually(as_expected)


def compose_spec(folder, top=None, **services):
    """The sandbox for a user's own compose file, written in `folder`."""
    file = folder / "compose.yaml"
    file.write_text(yaml.safe_dump({"services": services, **(top or {})}))
    return isolate(SandboxEnvironmentSpec("docker", str(file)), kind=None, quota=Quota())


def leftovers(label):
    """The containers, networks and volumes that carry `label`."""
    api, filters = docker.from_env().api, {"label": label}
    volumes = api.volumes(filters=filters)["Volumes"] or []
    return api.containers(all=True, filters=filters) + api.networks(filters=filters) + volumes
