"""The manual's own example of a wrapped agent, which needs no download."""

import pytest

from tests.test_docs import ROOT, blocks


@pytest.fixture
def wrapped(tmp_path, monkeypatch):
    (code,) = blocks(ROOT / "docs/agents.md", "python")
    assert len(code.splitlines()) < 30
    monkeypatch.chdir(ROOT)
    (tmp_path / "my_loop.py").write_text(code)
    return str(tmp_path / "my_loop.py")
