import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


NEEDS = {"base_image": "docker", "node": "docker", "browser": "browser", "model": "model"}
"""What a fixture needs. A test that uses it gets that marker, and `make check` leaves it out."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        for fixture in NEEDS.keys() & set(item.fixturenames) - parameters.keys():
            item.add_marker(NEEDS[fixture])
        if any(value == "docker" for value in parameters.values() if isinstance(value, str)):
            item.add_marker("docker")
