import pytest

from cairn_eval.harness.models import remedies


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(remedies, "FIRST_WAIT_SECONDS", 0.002)
