"""The live page in real Chromium on large made-up graphs, and what watching costs a `sim` run."""

import asyncio
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks.figure import Figure
from cairn_eval.graph.store import Store
from cairn_eval.harness.experiment.control_client import pulses, send
from cairn_eval.harness.experiment.interventions import AddIntent, DropIntent
from tests.viewer.browser import chromium, opened
from tests.viewer.folders import ENDLESS, experimenting, made_up, viewing

# Each is done 21 times, with `n` counting, and timed until two frames on: 33 ms at the least.
GESTURES = {
    "zoom": "$('.canvas').dispatchEvent(new WheelEvent('wheel', {deltaY: n % 4 < 2 ? -99 : 99}))",
    "step the replay": "enter('[type=range]', 45 * n)",
    "search": "enter('[type=search]', 'f' + (n % 4) + (n % 10))",
    "select a node": "location.hash = `run=cairn.sqlite&select=f0${10 + 2 * n}`",
}
TIMED = """async () => {
  const $ = (selector) => document.querySelector(selector);
  const enter = (at, value) => { $(at).value = value; $(at).dispatchEvent(new Event('input')); };
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const times = [];
  for (let n = 0; n < 21; n++) {
    const start = performance.now();
    GESTURE;
    await drawn();
    await drawn();
    times.push(performance.now() - start);
  }
  return times;
}"""


def page_figures(browser, folder, nodes):
    made_up(folder, intents=nodes // 2, slots=6, text="A finding about the task. " * 12)
    started = time.perf_counter()
    with viewing(folder) as viewer:
        if nodes == 100:
            seconds = time.perf_counter() - started
            yield Figure("`cairn view`, until it is ready", seconds, "s", "limit", 1, at_most=1)
        with opened(browser, viewer.url) as page:
            link = page.locator("a.result[href]")
            link.wait_for()
            started = time.perf_counter()
            link.dispatch_event("click")
            page.locator(".dag").wait_for()
            seconds = time.perf_counter() - started
            yield Figure(f"Page, {nodes:,} nodes: open", seconds, "s", "limit", 2, at_most=1)
            for name, gesture in GESTURES.items():
                took = median(page.evaluate(TIMED.replace("GESTURE", gesture)))
                yield Figure(f"Page, {nodes:,} nodes: {name}", took, "ms", "limit", 100, at_most=1)


async def socket_figures(folder, process):
    """The model takes a minute to reply, so all that the process does is for us."""
    live = {}
    while not live:
        await asyncio.sleep(0.1)
        async for pulse in pulses(folder):
            if live := pulse["live"]:
                break
    (name,) = live
    await asyncio.sleep(1)

    async def watch():
        async for _ in pulses(folder):
            pass

    watcher = asyncio.create_task(watch())
    processes = [process, *process.children(recursive=True)]
    before = sum(sum(each.cpu_times()[:2]) for each in processes)
    await asyncio.sleep(10)
    cpu = (sum(sum(each.cpu_times()[:2]) for each in processes) - before) * 1000 / 10
    watcher.cancel()

    asked = []
    for number in range(1, 12):
        add = AddIntent(action="intent", description="Look.")
        for intervention in (add, DropIntent(action="drop", intent=f"i{number:03}")):
            asked.append(time.time())
            await send(folder, name, intervention)
            await asyncio.sleep(0.3)
    with Store(folder / "graphs" / name, read_only=True) as store:
        events = store.events.read(kinds=["session_started", "session_ended"])
    done = [event.at for event in events if event.intent]
    delays = [1000 * (at - since) for at, since in zip(done, asked, strict=True)]
    return [
        Figure("CPU of a waiting run that is watched", cpu, "ms/s", "limit", 10, at_most=1),
        Figure(
            "A person's intent, to its worker's start",
            median(delays[::2]),
            "ms",
            "limit",
            100,
            at_most=1,
        ),
        Figure(
            "A person's drop, to its worker's end",
            median(delays[1::2]),
            "ms",
            "limit",
            100,
            at_most=1,
        ),
    ]


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        with chromium() as browser:
            for nodes in (100, 1000):
                yield from page_figures(browser, Path(scratch, str(nodes)), nodes)
        folder = Path(scratch, "live")
        with experimenting(folder, ENDLESS, latency=60) as experiment:
            yield from asyncio.run(socket_figures(folder, psutil.Process(experiment.pid)))
