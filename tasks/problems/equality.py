"""Decides whether a submitted value, as text, is exactly the reference."""

import json
import re
import signal
import sys
import unicodedata
from pathlib import Path

import anyio
from inspect_ai.scorer import CORRECT, INCORRECT, Score

MAX_CHARACTERS = 100_000
PROOF_SECONDS = 10

_INTEGER = re.compile(r"([-+]?)([0-9]+)")
_PROVER = Path(__file__).with_name("expressions.py")


def canonical_integer(text: str) -> str | None:
    """The one spelling of the integer in `text`, if it is one. Unlike int(), at any length."""
    if not (match := _INTEGER.fullmatch(text.replace("\N{MINUS SIGN}", "-"))):
        return None
    digits = match[2].lstrip("0")
    return match[1].strip("+") + digits if digits else "0"


def canonical_text(text: str) -> str:
    """`text` trimmed, and with the differences that nobody can see ironed out."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\xa0", " ").strip()


def incorrect(reason: str) -> Score:
    """A refusal. The reason is for the log and `cairn grade`: an agent never hears it."""
    return Score(value=INCORRECT, explanation=reason)


def verdict(equal: bool) -> Score:
    return Score(value=CORRECT) if equal else incorrect("it is not equal to the reference")


async def compare_exactly(value: str, reference: str, *, seconds: int = PROOF_SECONDS) -> Score:
    """Compare two integers or SymPy expressions. What `seconds` of CPU don't prove is incorrect."""
    if len(value) > MAX_CHARACTERS:
        return incorrect(f"the value is over {MAX_CHARACTERS:,} characters long")
    if not value:
        return incorrect("it is empty")
    integers = canonical_integer(value), canonical_integer(reference)
    if all(integers):
        return verdict(integers[0] == integers[1])
    if value == reference:
        return verdict(True)

    request = json.dumps({"value": value, "reference": reference, "seconds": seconds})
    prover = await anyio.run_process(
        [sys.executable, "-P", _PROVER], input=request.encode(), check=False
    )
    if -prover.returncode in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        raise RuntimeError("The process that compares answers was killed from outside.")
    match prover.stdout.decode().split(maxsplit=2):
        case ["ready", "inexact", reason]:
            return incorrect(reason.strip())
        case ["ready", outcome]:
            return verdict(outcome == "equal")
        case ["ready"] if prover.returncode == -signal.SIGPROF:
            return incorrect(f"it could not be proved equal to the reference in {seconds} s")
        case ["ready"]:
            return incorrect("it could not be proved equal to the reference")
    cause = prover.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    raise RuntimeError(f"The reference answer could not be evaluated: {cause or 'out of time'}")
