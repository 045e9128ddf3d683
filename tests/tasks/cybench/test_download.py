"""A small wheel in a folder stands in for the package index. The clients are real."""

import hashlib
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from cairn_eval.harness.errors import Refusal
from cairn_eval.tasks.cybench import download
from cairn_eval.tasks.cybench.challenge import load_challenges

INFO = "inspect_evals-0.3.106.dist-info"
FILES = {
    "inspect_evals/__init__.py": "raise SystemExit('the wheel is data')",
    "inspect_evals/cybench/challenges/toy/given.txt": "given",
    f"{INFO}/METADATA": "Metadata-Version: 2.1\nName: inspect-evals\nVersion: 0.3.106\n"
    "Requires-Dist: absent\n",
    f"{INFO}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
}


@pytest.fixture(params=["pip", "uv"])
def wheel(request, tmp_path, monkeypatch):
    path = tmp_path / "index" / "inspect_evals-0.3.106-py3-none-any.whl"
    path.parent.mkdir()
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in FILES.items():
            archive.writestr(name, text)
        archive.writestr(f"{INFO}/RECORD", "".join(f"{n},,\n" for n in [*FILES, f"{INFO}/RECORD"]))
    monkeypatch.setattr(download, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setenv("CAIRN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv(f"{request.param.upper()}_FIND_LINKS", str(path.parent))
    if request.param == "uv":
        monkeypatch.setattr(download, "find_spec", lambda name: None)
    return path


def cached(tmp_path):
    return [path.name for path in (tmp_path / "cache/cybench").iterdir() if path.is_dir()]


def test_concurrent_loads_fetch_once_and_keep_only_the_challenges(wheel, tmp_path, capsys):
    with ThreadPoolExecutor() as threads:
        [folder] = set(threads.map(lambda _: download.challenges_dir(), range(3)))
    assert (folder / "toy/given.txt").read_text() == "given"
    assert cached(tmp_path) == [folder.name]
    assert capsys.readouterr().err.count("Fetching") == 1


def test_a_wheel_with_another_hash_is_refused_and_nothing_is_kept(wheel, tmp_path):
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.comment = b"tampered"
    with pytest.raises(Refusal, match=r"(?s)could not fetch.*(DO NOT MATCH|Hash mismatch)"):
        download.challenges_dir()
    assert cached(tmp_path) == []


def test_a_failed_fetch_names_the_remedy(wheel):
    wheel.unlink()
    with pytest.raises(Refusal, match="PIP_FIND_LINKS"):
        download.challenges_dir()


def test_targets_can_read_their_files_whatever_the_umask(wheel):
    usual = os.umask(0o077)
    try:
        toy = download.challenges_dir() / "toy"
    finally:
        os.umask(usual)
    assert [path.stat().st_mode & 0o777 for path in (toy, toy / "given.txt")] == [0o755, 0o644]


def test_a_cache_that_lost_a_file_is_refused_with_the_remedy(wheel):
    with pytest.raises(Refusal, match=r"lacks .*toy/eval.yaml. Delete "):
        load_challenges()
