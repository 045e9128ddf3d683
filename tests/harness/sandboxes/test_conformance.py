"""Inspect's own checks of a sandbox provider. Each exception must fail, for the reason given."""

import pytest
from inspect_ai.util import SandboxUserUnsupportedError
from inspect_ai.util._sandbox import self_check

from cairn_eval.harness.sandboxes.choose import fresh_sandbox
from tests.harness.sandboxes.samples import KINDS, compose_spec, spec_of

pytestmark = pytest.mark.slow

CHECKS = [name for name in vars(self_check) if name.startswith("test_")]

ONE_USER = ["test_exec_as_user", "test_read_file_as_user", "test_write_file_as_user"]
"""A bubblewrap sandbox has one user, and can't add another."""
AS_ROOT = [
    "test_read_file_not_allowed",
    "test_write_text_file_without_permissions",
    "test_write_binary_file_without_permissions",
]
"""The base image's user is root, whom file modes don't stop."""
EXCEPTIONS = {("bwrap", name): SandboxUserUnsupportedError for name in ONE_USER} | {
    ("docker", name): AssertionError for name in AS_ROOT
}


@pytest.fixture(scope="module", params=KINDS)
async def provider(request):
    if request.param == "docker":
        request.getfixturevalue("base_image")
    async with fresh_sandbox(spec_of(request.param)) as sandbox:
        if request.param == "docker":
            await sandbox.write_file("/usr/local/bin/adduser", ADDUSER)
            await sandbox.exec(["chmod", "+x", "/usr/local/bin/adduser"])
        yield request.param, sandbox


ADDUSER = '#!/bin/sh\nfor name; do :; done\n[ "$name" = --help ] || useradd "$name"\n'
"""The checks call Debian's `adduser`, which the base image leaves out."""


@pytest.mark.anyio
@pytest.mark.parametrize("check", CHECKS)
async def test_conforms(provider, check):
    kind, sandbox = provider
    if expected := EXCEPTIONS.get((kind, check)):
        with pytest.raises(expected):
            await getattr(self_check, check)(sandbox)
    else:
        await getattr(self_check, check)(sandbox)


@pytest.mark.anyio
async def test_file_modes_hold_in_docker_for_a_user_other_than_root(base_image, tmp_path):
    service = {"image": base_image, "user": "nobody", "working_dir": "/tmp"}
    async with fresh_sandbox(compose_spec(tmp_path, default=service)) as sandbox:
        for check in AS_ROOT:
            await getattr(self_check, check)(sandbox)
