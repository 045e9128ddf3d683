"""Tells whether a scorer failed for want of the agents' work.

Such a scorer also fails where no agent has been, just as a broken one does. What sets it apart is
what it looked for: a file that the task asks for by name, or what the task's tools would have
stored. A file of the grader's own, such as its tests or its report, is named in no prompt.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from inspect_ai.solver import TaskState
from inspect_ai.util import OutputLimitExceededError, Store, sandbox

from ..inspect_compat.sandbox_use import FailedCall, SandboxUse
from ..sandboxes.process import NOT_FOUND

_PATH = re.compile(r"[\w./-]*\w")
_FILE_NAME = re.compile(r"^\.?/|\w\.[a-z]\w*$")
_SAYS_ABSENT = re.compile(r"^.*(?:No such file|not found).*$", re.MULTILINE)
_NO_MODULE = re.compile(r"No module named '?(\w+)")
_SHELL = re.compile(r"^\S*sh (?:-\w+ )+")


async def lacks_files(use: SandboxUse, prompt: str) -> bool:
    """Whether what a scorer did in the sandbox shows the agents' files to be missing or broken."""
    if use.last_failed and (last := use.failed[-1]).command[0] == "cat" and not last.after_writing:
        return True
    named = _file_names(prompt)
    for call in use.failed:
        if call.result.returncode != NOT_FOUND and _among(named, " ".join(_program(call))):
            return True
        for path in _sought(call, named):
            if await _is_absent(PurePosixPath(call.cwd or "", path)):
                return True
    return False


def is_named(path: object, prompt: str) -> bool:
    return bool(_among(_file_names(prompt), str(path)))


@contextmanager
def keys_missed(store: Store) -> Iterator[list[str]]:
    """The keys that this block asks `store` for, and that it lacks."""
    missed, get = list[str](), store.get

    def noted(key: str, default: Any = None) -> Any:
        missed.extend([] if key in store else [key])
        return get(key, default)

    vars(store)["get"] = noted
    try:
        yield missed
    finally:
        del vars(store)["get"]


def prompt_of(state: TaskState) -> str:
    return "\n".join(each.text for each in state.messages if each.role in ("system", "user"))


def _file_names(text: str) -> set[str]:
    return set(filter(_FILE_NAME.search, _PATH.findall(text)))


def _program(call: FailedCall) -> list[str]:
    """The first word, and the second in case that is an interpreter."""
    return _SHELL.sub("", " ".join(call.command)).split()[:2]


def _sought(call: FailedCall, named: set[str]) -> set[str]:
    """A relative name in other output may be no file's at all, as `os.path` is not."""
    command, output = " ".join(call.command), f"{call.result.stdout}\n{call.result.stderr}"
    modules = [f"{name}.py" for name in _NO_MODULE.findall(output)]
    complaints = " ".join([*_SAYS_ABSENT.findall(output), *modules]) if output.strip() else command
    absolute = {path for path in _PATH.findall(f"{command} {output}") if path.startswith("/")}
    return _among(named, complaints) | (absolute & named)


def _among(named: set[str], text: str) -> set[str]:
    """The paths in `text` that are, or end with, or are the end of, one of the `named`."""

    def ends(path: str, end: str) -> bool:
        return f"/{path}".endswith(f"/{end.removeprefix('./')}")

    paths = _file_names(text)
    return {path for path in paths if any(ends(path, each) or ends(each, path) for each in named)}


async def _is_absent(path: PurePosixPath) -> bool:
    try:
        await sandbox().read_file(str(path), text=False)
    except (OSError, OutputLimitExceededError) as error:
        return isinstance(error, FileNotFoundError)
    return False
