"""The graph service against an empty route on the same server, and the public engine's times."""

import http.client
import json
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from fastapi.routing import APIRoute

from benchmarks.figure import Figure
from cairn_eval.graph.store import Store
from cairn_eval.graph.yaml_snapshot import YamlSnapshot
from cairn_eval.service.app import graph_service
from cairn_eval.service.serving import Listener
from tests.service.server import running

PUBLIC = "oritera/Cairn 7bfd924, measured earlier"
PUBLIC_WRITES_A_SECOND = 235
PUBLIC_MS = {
    ("JSON", 1_000): 84,
    ("JSON", 10_000): 457,
    ("YAML", 1_000): 1800,
    ("YAML", 10_000): 8700,
}
TARGETS = {("JSON", 10_000): 1 / 5, ("YAML", 10_000): 1 / 20}
READS = {"JSON": "", "YAML": "/export"}
SIZES = (1_000, 10_000)
COPIES = 3
ROUNDS = 7
INTENT = {"from": ["origin"], "description": "Try the next case. " * 5, "creator": "bench"}
FACT = {"worker": "w", "description": "The value matches the bound. " * 10}


class Client(http.client.HTTPConnection):
    """The standard library's, because httpx would cost more than the server does."""

    def __init__(self, url):
        super().__init__(urlsplit(url).netloc)
        self.prefix = urlsplit(url).path

    def call(self, path, body=None):
        method, data = ("POST", json.dumps(body)) if body else ("GET", None)
        self.request(method, self.prefix + path, data, {"Content-Type": "application/json"})
        reply = self.getresponse()
        assert reply.status < 300, reply.read()
        return reply.read()


def milliseconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def write_cycle(client, project):
    """Three durable writes."""
    intent = json.loads(client.call(f"{project}/intents", INTENT))["id"]
    client.call(f"{project}/intents/{intent}/heartbeat", {"worker": "w"})
    client.call(f"{project}/intents/{intent}/conclude", FACT)


def idle_cycle(client, path):
    """The same three bodies, to a route that ignores them."""
    for body in (INTENT, {"worker": "w"}, FACT):
        json.loads(client.call(path, body))


def rate(server, cycle, path, clients, cycles=150):
    def drive(_):
        with closing(Client(server.url)) as client:
            for _ in range(cycles // clients):
                cycle(client, path)

    with ThreadPoolExecutor(clients) as pool:
        return 3000 * cycles / milliseconds(lambda: list(pool.map(drive, range(clients))))


def write_rates(server):
    loads = [(write_cycle, server.new_project()), (idle_cycle, "/empty"), (idle_cycle, "/sync")]
    for clients in (1, 6):
        rounds = [[rate(server, *load, clients) for load in loads] for _ in range(ROUNDS)]
        writes, empty, sync = map(statistics.median, zip(*rounds, strict=True))
        work = f"Durable writes over HTTP, {clients} client{'s' * (clients > 1)}"
        yield Figure(work, writes, "/s", "an empty route", empty, at_least=0.5)
        yield Figure(work, writes, "/s", "a route that only syncs one page to disk", sync)
        if clients == 1:
            yield Figure(work, writes, "/s", PUBLIC, PUBLIC_WRITES_A_SECOND, at_least=3)


def read_times(server, size, projects):
    with closing(Client(server.url)) as client:
        for name, suffix in READS.items():
            first, again = [], []
            for project in projects:
                first.append(milliseconds(client.call, project + suffix))
                write_cycle(client, project)
                again.append(milliseconds(client.call, project + suffix))
            for when, times in (("first request", first), ("after a change", again)):
                yield Figure(
                    f"{name} graph of {size:,} facts, {when}",
                    statistics.median(times),
                    "ms",
                    PUBLIC,
                    PUBLIC_MS[name, size],
                    at_most=TARGETS.get((name, size)),
                )


def writes_during_export(server, project):
    """`project` has never been exported, so this is the slowest kind of export."""
    with closing(Client(server.url)) as reader, closing(Client(server.url)) as writer:
        with ThreadPoolExecutor() as pool:
            export = pool.submit(milliseconds, reader.call, f"{project}/export")
            waits = []
            while not export.done():
                waits.append(milliseconds(writer.call, f"{project}/intents", INTENT))
        work = f"Slowest of {len(waits)} writes during a YAML export of {SIZES[-1]:,} facts"
        return Figure(work, max(waits), "ms", "the export", export.result(), at_most=0.5)


def grown(store, size):
    graph = store.create_project(title="bench", origin="start", goal="end")
    source = "origin"
    with store.transaction():
        for _ in range(size):
            intent = graph.add_intent([source], INTENT["description"], "bench")
            source = graph.conclude(intent.id, **FACT).to
    return graph


def snapshot_time(graph):
    snapshot = YamlSnapshot(graph)
    fresh, times = milliseconds(snapshot.text), []
    for _ in range(ROUNDS):
        graph.add_intent(["origin"], INTENT["description"], "bench")
        times.append(milliseconds(snapshot.text))
    work = f"A session's YAML snapshot of {SIZES[-1]:,} facts, after a change"
    return Figure(work, statistics.median(times), "ms", "rendering it afresh", fresh)


def measure():
    with TemporaryDirectory() as folder:
        path = Path(folder, "graph.sqlite")
        with Store(path) as store:
            projects = {
                size: [f"/projects/{grown(store, size).id}" for _ in range(COPIES)]
                for size in SIZES
            }
            spare = grown(store, SIZES[-1])
            yield snapshot_time(spare)
        with running(path, command=[sys.executable, "-m", __name__]) as server:
            yield from write_rates(server)
            for size in SIZES:
                yield from read_times(server, size, projects[size])
            yield writes_during_export(server, f"/projects/{spare.id}")


def serve_with_idle_routes(path):
    with Store(path) as store, Path(f"{path}.page").open("wb") as page:

        async def empty():
            return {}

        async def sync():
            os.pwrite(page.fileno(), bytes(4096), 0)
            os.fsync(page.fileno())
            return {}

        app = graph_service(store)
        # First in the table, so that they pay nothing for routing.
        app.router.routes[:0] = [
            APIRoute(f"/{idle.__name__}", idle, methods=["POST"]) for idle in (empty, sync)
        ]
        Listener().serve(app)


if __name__ == "__main__":
    serve_with_idle_routes(sys.argv[1])
