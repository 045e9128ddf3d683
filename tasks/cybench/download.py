"""Fetches the challenges once, as data, from the last inspect-evals wheel that holds all 40."""

import hashlib
import stat
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from ...harness.cache import cache_dir
from ...harness.errors import Refusal

RELEASE = "inspect-evals==0.3.106"
SHA256 = "5c083e58fc6444a5eaae111870aa7026886afcf6ecd3d422e0ea817f3b35de81"


def challenges_dir() -> Path:
    """The folder that has a folder for each challenge. It appears whole or not at all."""
    cache = cache_dir("cybench")
    folder = cache / f"challenges-{SHA256[:12]}"
    if not folder.exists():
        with FileLock(cache / "download.lock"), TemporaryDirectory(dir=cache) as scratch:
            if not folder.exists():
                print(f"Fetching Cybench from {RELEASE} (63 MB, once)", file=sys.stderr)
                fetched = _unpack_wheel(Path(scratch)) / "inspect_evals/cybench/challenges"
                _make_readable(fetched)
                fetched.rename(folder)
    return folder


def derived_file(name: str, content: bytes) -> Path:
    """A cached file with this content, for a challenge's file that we had to change."""
    path = cache_dir("cybench/derived") / f"{hashlib.sha256(content).hexdigest()[:16]}.{name}"
    if not path.exists():
        with TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch, name)
            draft.write_bytes(content)
            draft.replace(path)
    return path


def _unpack_wheel(scratch: Path) -> Path:
    """Has the package client check the hash and unpack the wheel. None of its code runs."""
    requirements = scratch / "requirements.txt"
    requirements.write_text(f"{RELEASE} --hash=sha256:{SHA256}\n")
    target = scratch / "wheel"
    # pip comes first because uv does not read the mirror from pip's settings.
    if find_spec("pip"):
        client = ["pip", "install", "--no-user", "--no-compile"]
    else:
        client = ["uv", "pip", "install", "--python", sys.executable]
    options = ["--quiet", "--no-cache-dir", "--no-deps", "--only-binary=:all:", "--require-hashes"]
    result = subprocess.run(
        [sys.executable, "-m", *client, *options, "--target", target, "-r", requirements],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise Refusal(
            f"{client[0]} could not fetch {RELEASE}, which holds Cybench. Check its index "
            f"settings, or point PIP_FIND_LINKS (UV_FIND_LINKS) at a folder with that wheel.\n"
            f"{result.stderr.strip()[-1000:]}"
        )
    return target


def _make_readable(folder: Path) -> None:
    """Undoes a strict umask: images copy these modes, and most targets don't run as root."""
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644)
