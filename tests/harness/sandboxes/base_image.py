"""The fixture for every test that needs Docker. Import it by name into the test's module."""

import os
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock

from cairn_eval.harness.cache import cache_dir

SCRIPT = Path(__file__).parents[3] / "scripts" / "build-base-image.sh"


def build_base_image():
    """The tag in `$CAIRN_BASE_IMAGE`, or `cairn-base`, built if the engine lacks it."""
    tag = os.environ.get("CAIRN_BASE_IMAGE", "cairn-base")
    with FileLock(cache_dir("locks") / "base-image"):
        subprocess.run([SCRIPT, tag], check=True)
    return tag


@pytest.fixture(scope="session")
def base_image():
    tag = build_base_image()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAIRN_BASE_IMAGE", tag)
        yield tag
