"""Running the programs that pull, build and install before any clock starts."""

import subprocess
import sys
from collections import deque
from collections.abc import Callable

import anyio

from ..errors import Refusal

Progress = Callable[[str], None]


def silent(_: str) -> None:
    """Progress that nobody is watching."""


def to_stderr(line: str) -> None:
    print(line, file=sys.stderr)


async def install(command: list[str], progress: Progress, failure: str) -> None:
    """Run `command`, reporting each line. If it fails, refuse with `failure` and its last words."""
    last_lines: deque[str] = deque(maxlen=8)
    try:
        process = await anyio.open_process(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, umask=0o022
        )
    except FileNotFoundError:
        raise Refusal(f"{failure}\n`{command[0]}` is not installed.") from None
    async with process:
        assert process.stdout
        unfinished = b""
        async for chunk in process.stdout:
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            for line in filter(None, (line.decode(errors="replace").strip() for line in lines)):
                last_lines.append(line)
                progress(line)
    if process.returncode:
        raise Refusal("\n  ".join([failure, *last_lines]))
