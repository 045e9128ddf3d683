import pytest

from cairn_eval.graph.store import Store
from tests.graph.clock import Clock


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(tmp_path, clock):
    with Store(tmp_path / "graph.sqlite", clock=clock) as store:
        yield store


@pytest.fixture
def graph(store):
    return store.create_project(title="Sums", origin="Add 2 and 3.", goal="The sum.")


@pytest.fixture
def reasoner(graph):
    return graph.claim_review("s001", lease=10)


@pytest.fixture
def worker(graph):
    intent = graph.add_intent(["origin"], "Add them.", "owner")
    return graph.claim_intent(intent.id, "s002", lease=10)
