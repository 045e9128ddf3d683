"""What a `bash` call costs, beside Inspect's stock way of making one, and how fast work stops."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import anyio

from benchmarks.figure import Figure
from cairn_eval.harness.sandboxes.shell import Shell, kill_all
from tests.harness.sandboxes.base_image import build_base_image
from tests.harness.sandboxes.samples import in_sample, spec_of

CALLS, STOPS, SESSIONS = 20, 5, 6
THINKING_SECONDS = 0.2


def measure():
    os.environ["CAIRN_BASE_IMAGE"] = image = build_base_image()
    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        file = Path(folder, "compose.yaml")
        file.write_text(
            f"services: {{default: {{image: {image}, command: tail -f /dev/null, "
            "init: true, network_mode: none}}"
        )
        compose = [*compose_command(), "--file", str(file), "--project-name", f"b{os.getpid()}"]
        subprocess.run([*compose, "up", "--detach"], check=True, capture_output=True)
        try:
            stock = [*compose, "exec", "-T", "default", "bash", "--login", "-c", "echo hello"]
            for kind in ("docker", "bwrap"):
                yield from in_sample(spec_of(kind), lambda kind=kind: figures(kind, stock))
        finally:
            subprocess.run([*compose, "down", "--timeout", "0"], check=True, capture_output=True)


def compose_command():
    """Compose 2 or later, which Inspect demands. Version 1 is slower, and would flatter us."""
    for command in (["docker", "compose"], [shutil.which("docker-compose") or "false"]):
        version = subprocess.run([*command, "version", "--short"], capture_output=True, text=True)
        if version.returncode == 0 and not version.stdout.startswith("1."):
            return command
    raise SystemExit("This benchmark needs Docker Compose 2 or later (conda-forge has it).")


async def figures(kind, stock):
    shell, results = Shell("s001"), []

    async def call():
        result = await shell.run("echo hello", timeout=60, max_bytes=16384)
        assert result.output == "hello\n"

    for manner, pause in (("between model calls", THINKING_SECONDS), ("back to back", 0)):
        ours, theirs = [], []
        for _ in range(CALLS // 4):
            ours += [await milliseconds(call, pause) for _ in range(5)][1:]
            theirs += [await milliseconds(lambda: anyio.run_process(stock)) for _ in range(4)]
        against = "`docker compose exec … bash --login`"
        work = f"A `bash` call in {kind}, {manner}"
        results.append(Figure(work, median(ours), "ms", against, median(theirs), at_most=0.5))

    stopping = median([await time_to_stop() for _ in range(STOPS)])
    work = f"Cancel {SESSIONS} commands and kill their background jobs, in {kind}"
    return [*results, Figure(work, stopping, "ms", "limit", 100, at_most=1)]


async def milliseconds(work, pause=0.0):
    await anyio.sleep(pause)
    start = time.perf_counter()
    await work()
    return (time.perf_counter() - start) * 1000


async def time_to_stop():
    async def session(shell):
        await shell.run("setsid sleep 500 &", timeout=60, max_bytes=100)
        await shell.run("sleep 500", timeout=600, max_bytes=100)

    async def sleepers():
        count = await Shell("count").run("pgrep -cf '^sleep 500'", timeout=60, max_bytes=100)
        return int(count.output)

    async with anyio.create_task_group() as sessions:
        for number in range(SESSIONS):
            sessions.start_soon(session, Shell(f"s{number}"))
        while await sleepers() < 2 * SESSIONS:
            await anyio.sleep(0.1)
        await anyio.sleep(THINKING_SECONDS)
        start = time.perf_counter()
        sessions.cancel_scope.cancel()
    await kill_all()
    elapsed = (time.perf_counter() - start) * 1000
    assert await sleepers() == 0
    return elapsed
