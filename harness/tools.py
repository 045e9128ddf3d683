"""The task tools, the same for every session of every arm."""

import posixpath
import shlex
from collections.abc import Sequence
from functools import cache

import anyio
from inspect_ai.tool import Tool, ToolDef, ToolError, ToolSource
from inspect_ai.util import sandbox

from .session import current_session

OUTPUT_BYTES = 16_000
COMMAND_SECONDS = 600
FILE_SECONDS = 60
ANSWER_CHARACTERS = 1_000_000


async def bash(command: str, timeout: int = COMMAND_SECONDS) -> str:
    """Run a bash command. Files and background jobs last between calls; cd and variables do not.

    Args:
        command: The command.
        timeout: Seconds until it is killed.
    """
    if timeout <= 0:
        raise ToolError("timeout must be a positive number of seconds.")
    session = current_session()
    longest = min(timeout, 2 * session.run.limits.cutoff)
    result = await session.shell.run(command, timeout=longest, max_bytes=OUTPUT_BYTES)
    if result.timed_out:
        return f"{result.output}\n[killed after {timeout} s]".lstrip("\n")
    if result.exit_code:
        return f"{result.output}\n[exit code {result.exit_code}]".lstrip("\n")
    return result.output or "[no output]"


async def read(path: str, offset: int = 1, limit: int = 500) -> str:
    """Read lines of a text file.

    Args:
        path: The file.
        offset: The first line.
        limit: How many lines.
    """
    if offset < 1 or limit < 1:
        raise ToolError("offset and limit count lines from 1.")
    last = offset + limit - 1
    script = f"{offset},{last}p; {last + 1}{{s/.*/[more from line {last + 1}]/p; q}}"
    result = await current_session().shell.run(
        f"sed -n '{script}' -- {shlex.quote(path)}", timeout=FILE_SECONDS, max_bytes=OUTPUT_BYTES
    )
    if result.timed_out or result.exit_code:
        raise ToolError(result.output.removeprefix("sed: ").strip() or "Reading took too long.")
    return result.output or "[no lines]"


async def write(path: str, content: str) -> str:
    """Create or replace a file.

    Args:
        path: The file.
        content: Its text.
    """
    await _write(_in_folder(path), content)
    return "Written."


async def edit(path: str, old: str, new: str) -> str:
    """Replace text that occurs once in a file.

    Args:
        path: The file.
        old: The exact text.
        new: Its replacement.
    """
    path = _in_folder(path)
    try:
        with anyio.fail_after(FILE_SECONDS):
            text = await sandbox().read_file(path)
    except OSError as error:
        raise ToolError(f"Could not read {path}: {error}") from None
    if not old or text.count(old) != 1:
        raise ToolError(f"`old` must occur exactly once, and occurs {text.count(old)} times.")
    await _write(path, text.replace(old, new))
    return "Edited."


async def submit_answer(answer: str) -> str:
    """Submit the final answer to the whole task.

    Args:
        answer: The answer, in the form that the task asks for.
    """
    if len(answer) > ANSWER_CHARACTERS:
        raise ToolError(f"An answer may have at most {ANSWER_CHARACTERS:,} characters.")
    session = current_session()
    return await session.run.answers.submit(answer, session)


async def task_tools(own: Sequence[Tool | ToolSource] = ()) -> list[ToolDef]:
    """Our tools and the task's `own`. One of its own replaces ours of the same name."""
    *replaceable, submit = _standard_tools()
    return list(
        {tool.name: tool for tool in (*replaceable, *await tool_defs(own), submit)}.values()
    )


async def tool_defs(tools: Sequence[Tool | ToolDef | ToolSource] | ToolSource) -> list[ToolDef]:
    """Tools in any of Inspect's forms, each parsed once."""
    defs = []
    for item in [tools] if isinstance(tools, ToolSource) else tools:
        for tool in await item.tools() if isinstance(item, ToolSource) else [item]:
            defs.append(tool if isinstance(tool, ToolDef) else ToolDef(tool))
    return defs


@cache
def _standard_tools() -> list[ToolDef]:
    # They bound their own output, keeping its head and tail.
    return [ToolDef(tool, max_output=0) for tool in (bash, read, write, edit, submit_answer)]


def _in_folder(path: str) -> str:
    return posixpath.join(current_session().folder or "", path)


async def _write(path: str, content: str) -> None:
    try:
        with anyio.fail_after(FILE_SECONDS):
            await sandbox().write_file(path, content)
    except OSError as error:
        raise ToolError(f"Could not write {path}: {error}") from None
