"""Runs the `cairn` under test, from any thread, until told to stop."""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

THIS_CAIRN = (
    *(sys.executable, "-P", "-c"),
    "from cairn_eval.cli.main import main; raise SystemExit(main())",
)


class Exit(NamedTuple):
    code: int
    stderr: str


class Commands:
    def __init__(self, cairn: Sequence[str]) -> None:
        self.give_way = False
        """Whether commands that are not urgent start at a low priority."""
        self._cairn = cairn
        self._started: list[subprocess.Popen[str]] = []
        self._stopped = False
        self._lock = threading.Lock()

    def run(self, *arguments: str | Path, log: Path, urgent: bool) -> Exit:
        """Its output goes to `log` as it comes, and its errors follow."""
        priority = ("nice", "-n", "10") if self.give_way and not urgent else ()
        with log.open("w") as output:
            with self._lock:
                if self._stopped:
                    raise InterruptedError("The benchmark was stopped.")
                process = subprocess.Popen(
                    [*priority, *self._cairn, *arguments],
                    env=os.environ | {"SIM_API_KEY": "not-needed", "no_proxy": "127.0.0.1"},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.PIPE,
                    text=True,
                    process_group=0,  # So that it hears of a Ctrl-C only once, from `stop`.
                )
                self._started.append(process)
            _, stderr = process.communicate()
            output.write(stderr)
        return Exit(process.returncode, stderr)

    def stop(self) -> None:
        """End those that are running, and start no more."""
        with self._lock:
            self._stopped = True
            for process in self._started:
                process.terminate()
