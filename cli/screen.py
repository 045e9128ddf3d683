"""The terminal, written from a thread, so that one which is stopped or gone holds nothing up."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

REDRAW_SECONDS = 0.5
LINE_SECONDS = 30


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit.


class Screen:
    """Shows what it is given, and below that a status that redraws itself.

    In a file or a pipe the status is repeated now and then. Leaving the block waits until all has
    been written, or can't be.

    Args:
        width: For tables, if there is no terminal to ask.
    """

    def __init__(self, width: int) -> None:
        self.status: Callable[[], Sequence[Text]] = list
        self._console = _Console(highlight=False)
        if not self._console.is_terminal:
            self._console.width = width
        self._waiting: SimpleQueue[RenderableType | None] = SimpleQueue()
        self._thread = Thread(target=self._write, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._waiting.put(None)
        self._thread.join()

    def show(self, item: RenderableType) -> None:
        self._waiting.put(item)

    def _write(self) -> None:
        try:
            if self._console.is_terminal:
                self._write_to_terminal()
            else:
                self._write_until_closed(LINE_SECONDS, lambda: self._print(*self.status()))
        except OSError:  # Nobody reads any more. Python would complain again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def _write_to_terminal(self) -> None:
        with Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as live:
            self._write_until_closed(
                REDRAW_SECONDS, lambda: live.update(Group(*self.status()), refresh=True)
            )

    def _write_until_closed(self, period: float, show_status: Callable[[], None]) -> None:
        while True:
            due = time.monotonic() + period
            with suppress(Empty):
                while (left := due - time.monotonic()) > 0:
                    if (item := self._waiting.get(timeout=left)) is None:
                        return
                    self._print(item)
            show_status()

    def _print(self, *items: RenderableType) -> None:
        for item in items:
            self._console.print(item, soft_wrap=isinstance(item, Text))
