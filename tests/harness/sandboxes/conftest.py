import pytest
from inspect_ai.util import SandboxEnvironment

from cairn_eval.harness.sandboxes import shell
from cairn_eval.harness.sandboxes.choose import fresh_sandbox
from tests.harness.sandboxes.base_image import base_image  # noqa: F401
from tests.harness.sandboxes.samples import KINDS, spec_of


class Foreign:
    """Stands for someone else's provider, which offers `exec` and no more."""

    as_type = SandboxEnvironment.as_type

    def __init__(self, sandbox):
        self.exec = sandbox.exec


@pytest.fixture(params=KINDS)
def kind(request):
    if request.param == "docker":
        request.getfixturevalue("base_image")
    return request.param


@pytest.fixture
def use(monkeypatch):
    """`use(sandbox)` makes it the one that shells work in, as a sample would."""
    return lambda sandbox: monkeypatch.setattr(shell, "sandbox", lambda: sandbox)


@pytest.fixture
async def small_sandbox(kind, use):
    async with fresh_sandbox(spec_of(kind, cpus=1, memory_mb=128, pids=64)) as sandbox:
        use(sandbox)
        yield sandbox


@pytest.fixture(scope="module", params=[*KINDS, "foreign"])
async def shared_sandbox(request):
    if request.param == "docker":
        request.getfixturevalue("base_image")
    kind = "docker" if request.param == "docker" else "bwrap"
    async with fresh_sandbox(spec_of(kind)) as sandbox:
        yield Foreign(sandbox) if request.param == "foreign" else sandbox
