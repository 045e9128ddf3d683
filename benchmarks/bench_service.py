"""The graph service against an empty route on the same server, and against a peer.

`python -m benchmarks service --peer URL` also measures any server of the graph protocol, in turns
with ours. Start it on this machine with an empty database: it is left with 33,000 facts.
"""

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

import numpy as np
from fastapi.routing import APIRoute

from benchmarks.figure import Figure
from cairn_eval.graph.store import Store
from cairn_eval.graph.yaml_snapshot import YamlSnapshot
from cairn_eval.service.app import graph_service
from cairn_eval.service.serving import Listener
from tests.service.server import running

PEER = "the peer"
WRITE_TARGETS = {"an empty route": 0.5, PEER: 1}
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


def rate(url, cycle, path, clients, cycles=150):
    def drive(_):
        with closing(Client(url)) as client:
            for _ in range(cycles // clients):
                cycle(client, path)

    with ThreadPoolExecutor(clients) as pool:
        return 3000 * cycles / milliseconds(lambda: list(pool.map(drive, range(clients))))


def new_project(url, size=0):
    """Grown over HTTP, which is all that a peer is known to offer."""
    with closing(Client(url)) as client:
        made = client.call("/projects", {"title": "bench", "origin": "start", "goal": "end"})
        project, source = f"/projects/{json.loads(made)['project']['id']}", "origin"
        for _ in range(size):
            intent = json.loads(client.call(f"{project}/intents", INTENT | {"from": [source]}))
            concluded = client.call(f"{project}/intents/{intent['id']}/conclude", FACT)
            source = json.loads(concluded)["fact"]["id"]
    return project


def write_rates(url, peer):
    loads = {
        "ours": (url, write_cycle, new_project(url)),
        "an empty route": (url, idle_cycle, "/empty"),
        "a route that only syncs one page to disk": (url, idle_cycle, "/sync"),
    } | ({PEER: (peer, write_cycle, new_project(peer))} if peer else {})
    for clients in (1, 6):
        rounds = [[rate(*load, clients) for load in loads.values()] for _ in range(ROUNDS)]
        rates = dict(zip(loads, map(statistics.median, zip(*rounds, strict=True)), strict=True))
        work = f"Durable writes over HTTP, {clients} client{'s' * (clients > 1)}"
        ours = rates.pop("ours")
        for name, theirs in rates.items():
            yield Figure(work, ours, "/s", name, theirs, at_least=WRITE_TARGETS.get(name))


def first_and_next_read(url, project, suffix):
    with closing(Client(url)) as client:
        first = milliseconds(client.call, project + suffix)
        write_cycle(client, project)
        return first, milliseconds(client.call, project + suffix)


def read_times(url, peer, size):
    """The servers take turns, on graphs that were made alike."""
    urls = [url, peer] if peer else [url]
    copies = [[(each, new_project(each, size)) for each in urls] for _ in range(COPIES)]
    for name, suffix in READS.items():
        times = [[first_and_next_read(*graph, suffix) for graph in copy] for copy in copies]
        ours, *theirs = np.median(times, axis=0)
        work = f"{name} graph of {size:,} facts"
        yield Figure(f"{work}, after a change", ours[1], "ms", "its first request", ours[0])
        for each in theirs:
            for n, when in enumerate(("first request", "after a change")):
                yield Figure(f"{work}, {when}", ours[n], "ms", PEER, each[n], at_most=1)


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


def measure(peer=None):
    if peer:
        require_a_server(peer := peer.rstrip("/"))
    with TemporaryDirectory() as folder:
        path = Path(folder, "graph.sqlite")
        with Store(path) as store:
            spare = grown(store, SIZES[-1])
            yield snapshot_time(spare)
        with running(path, command=[sys.executable, "-m", __name__]) as server:
            yield from write_rates(server.url, peer)
            for size in SIZES:
                yield from read_times(server.url, peer, size)
            yield writes_during_export(server, f"/projects/{spare.id}")


def require_a_server(url):
    if not url.startswith("http://"):
        sys.exit(f"Write the peer's URL as http://HOST:PORT, not {url!r}.")
    try:
        with closing(Client(url)) as client:
            client.call("/projects")
    except (OSError, AssertionError, http.client.HTTPException) as error:
        sys.exit(f"The peer does not answer GET /projects: {error}")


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
