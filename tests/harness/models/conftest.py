import pytest

from cairn_eval.harness.models import caller


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_WAIT_SECONDS", 0.002)
