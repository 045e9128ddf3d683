"""Checks a submission: Python that defines `answer()`.

The code runs in a fresh sandbox that never holds the reference. Only text comes back, and the
comparison happens out here.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

from inspect_ai.scorer import Score
from inspect_ai.util import (
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentSpec,
    SandboxUnavailableError,
)

from ...harness.sandboxes.choose import fresh_sandbox
from ..problems.equality import MAX_CHARACTERS, compare_exactly, incorrect

RUN_SECONDS = 30
MAX_CODE_CHARACTERS = 1_000_000

_CALL_ANSWER = Path(__file__).with_name("call_answer.py")
_FENCED = re.compile(r"\s*```(?:python3?|py)?[ \t\r]*\n(.*)```\s*", re.DOTALL)
# The report goes by way of a file, so that neither a flood nor a child left holding the pipe can
# keep us waiting.
_SCRIPT = f"""report=$(mktemp) || exit
timeout -s KILL "$1" python3 -c "$2" > "$report"
head -c {2 * MAX_CHARACTERS} "$report"
"""
_GRACE_SECONDS = 30


class _NoValue(Exception):
    """The submission gave no value, through its own fault."""


async def check_submission(
    submission: str, reference: str, spec: SandboxEnvironmentSpec, *, seconds: int = RUN_SECONDS
) -> Score:
    """Whatever the submission does, it is correct or incorrect. Only our own failures raise."""
    if len(submission) > MAX_CODE_CHARACTERS:
        return incorrect(f"the code is over {MAX_CODE_CHARACTERS:,} characters long")
    if "answer" not in submission:
        return incorrect("it is not Python that defines answer()")
    code = fenced[1] if (fenced := _FENCED.fullmatch(submission)) else submission
    try:
        value = await _value_of(code, spec, seconds)
    except _NoValue as reason:
        return incorrect(str(reason))
    return await compare_exactly(value, reference)


async def _value_of(code: str, spec: SandboxEnvironmentSpec, seconds: int) -> str:
    for _ in range(2):  # One sandbox may be lost by chance.
        async with fresh_sandbox(spec) as box:
            with suppress(SandboxUnavailableError, OutputLimitExceededError, TimeoutError):
                return await _call_answer(box, code, seconds)
    # Either the code brings its sandbox down or the engine does. Harmless code tells which.
    async with fresh_sandbox(spec) as box:
        await _call_answer(box, "def answer(): return 0", seconds)
    raise _NoValue("it brought its sandbox down")


async def _call_answer(box: SandboxEnvironment, code: str, seconds: int) -> str:
    result = await box.exec(
        ["sh", "-c", _SCRIPT, "sh", str(seconds), _CALL_ANSWER.read_text()],
        input=json.dumps({"code": code, "max_characters": MAX_CHARACTERS}),
        timeout=seconds + _GRACE_SECONDS,
        timeout_retry=False,
        concurrency=False,
    )
    if "started" not in result.stderr:
        raise RuntimeError(f"The checker could not start Python: {result.stderr.strip()}")
    if not result.stdout:
        raise _NoValue(f"it ran out of time ({seconds} s) or memory, or exited")
    # One word and then text: there is nothing here for a forged report to exploit.
    outcome, _, text = result.stdout.partition(" ")
    if outcome != "value":
        raise _NoValue(text[:300].strip())
    return text.removesuffix("\n")
