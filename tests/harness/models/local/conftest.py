import pytest
from inspect_ai.model import get_model

from cairn_eval.harness.models.local.provider import SMALLEST_MODEL


@pytest.fixture(scope="session")
def model():
    """The smallest real model, on one thread because other tests share the cores."""
    model = get_model(SMALLEST_MODEL, context=2048, threads=1, memoize=False)
    model.api.prepare()
    return model
