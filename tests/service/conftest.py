import os

import pytest

from tests.service.server import serving


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """`cairn serve`, two hours east of UTC. Tests share it, each with projects of its own."""
    path = tmp_path_factory.mktemp("service") / "graph.sqlite"
    with serving(path, env=os.environ | {"TZ": "EAST-2"}) as server:
        server.http.put("/settings", json={"intent_timeout": 600, "reason_timeout": 600})
        yield server


@pytest.fixture
def project(service):
    return service.new_project()


@pytest.fixture
def send(service, project):
    """Send to a path under the project, and return the JSON of a reply that must be a success."""

    def send(path, method="POST", key=None, **body):
        headers = {"Idempotency-Key": key} if key else {}
        reply = service.http.request(method, project + path, json=body, headers=headers)
        assert reply.is_success, reply.text
        return reply.json()

    return send
