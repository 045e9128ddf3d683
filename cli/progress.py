"""Live progress: a display that redraws itself on a terminal, and plain lines elsewhere."""

import asyncio
from typing import NoReturn

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from ..harness.experiment.launch import Observer
from ..harness.experiment.runner import Runner
from ..harness.quantities import format_duration
from ..harness.record.rows import Row, RunKey
from ..harness.run import Run
from .tables import result, run_name
from .terminal import plain

REDRAW_SECONDS = 0.5
LINE_SECONDS = 30


class Progress(Observer):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._total = 0
        self._ticker: asyncio.Task[NoReturn] | None = None

    def note(self, text: str) -> None:
        self._console.print(Text(plain(text)), soft_wrap=True)

    def begin(self, runner: Runner) -> None:
        self._runner, self._total = runner, len(runner.plan.runs)
        if earlier := self._total - len(runner.queue):
            self.note(f"{earlier} of these runs are in the folder already, and are kept.")
        self._ticker = asyncio.ensure_future(self._tick())

    def row(self, row: Row, cause: str) -> None:
        done = self._total - len(self._runner.folder.remaining(self._runner.plan))
        line = Text.assemble(f"[{done}/{self._total}] {run_name(row.key)}: ", result(row))
        self._console.print(line, soft_wrap=True)
        if cause:
            self.note(f"    {' '.join(cause.split())[:500]}")

    async def end(self) -> None:
        if self._ticker:
            self._ticker.cancel()
            await asyncio.wait([self._ticker])

    async def _tick(self) -> NoReturn:
        while not self._console.is_terminal:
            await asyncio.sleep(LINE_SECONDS)
            for line in self._lines():
                self._console.print(line, soft_wrap=True)
        with Live(console=self._console, auto_refresh=False, transient=True) as live:
            while True:
                live.update(Group(*self._lines()), refresh=True)
                await asyncio.sleep(REDRAW_SECONDS)

    def _lines(self) -> list[Text]:
        return [_running(key, run) for key, run in self._runner.live.items()]


def _running(key: RunKey, run: Run) -> Text:
    return Text(
        f"  running {run_name(key)}: {format_duration(round(run.clock.seconds))}, "
        f"{run.usage.total_tokens:,} tokens, {len(run.working)}/{run.limits.slots} slots busy"
        + (", waiting for the provider" if run.health.outage else ""),
        style="dim",
    )
