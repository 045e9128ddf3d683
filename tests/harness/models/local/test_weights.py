import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.models.local.provider import SMALLEST_MODEL
from cairn_eval.harness.models.local.weights import cached_weights

REPOSITORY = SMALLEST_MODEL.removeprefix("local/")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CAIRN_CACHE", str(tmp_path))
    return tmp_path / "models"


def kept(cache):
    return [path for path in cache.iterdir() if path.suffix != ".lock"]


def test_two_first_uses_at_once_share_one_announced_download(cache):
    lines = []
    with ThreadPoolExecutor() as pool:
        paths = set(pool.map(cached_weights, [REPOSITORY] * 2, [lines.append] * 2))
    assert kept(cache) == list(paths)
    assert lines.count("Downloading 0.27 GB, once; 0.09 GB stays on disk") == 1
    assert lines[-1] == "Downloaded 0.27 GB of 0.27 GB"
    assert cached_weights(REPOSITORY, pytest.fail) in paths


def test_an_interrupted_download_leaves_nothing(cache):
    def interrupt(line):
        if line.startswith("Downloaded"):
            assert kept(cache)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached_weights(REPOSITORY, interrupt)
    assert kept(cache) == []


def test_a_full_disk_is_refused_before_the_download(cache, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=50_000_000))
    with pytest.raises(Refusal, match=r"0\.05 GB free.*CAIRN_CACHE"):
        cached_weights(REPOSITORY, print)
    assert kept(cache) == []


def test_a_hub_that_cannot_be_reached_is_a_refusal():
    code = f"from {cached_weights.__module__} import *; cached_weights({REPOSITORY!r}, print)"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        finished = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True)
    assert b"Refusal: Could not fetch" in finished.stderr
