"""`cairn grade`: check one submission."""

import argparse
import sys
from pathlib import Path

from ..harness.errors import Refusal
from .options import add_suite_arguments
from .terminal import plain

MAX_BYTES = 10_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", metavar="SUITE")
    parser.add_argument("task", metavar="TASK_ID")
    parser.add_argument("file", metavar="FILE", help="the submission, or - for standard input")
    add_suite_arguments(parser)
    parser.epilog = "Exits with 0 if it is accepted, 1 if it is not, and 2 if there is no verdict."


def main(args: argparse.Namespace) -> int:
    if args.tasks:
        raise Refusal("grade checks the one task TASK_ID. Leave out --tasks.")
    submission = _read_submission(args.file)
    try:
        return _grade(args, submission)
    except Refusal:
        raise
    except Exception as error:
        # Python's own exit code for an uncaught error is 1, which would say "incorrect".
        raise Refusal(f"The checker failed: {str(error) or repr(error)}") from error


def _grade(args: argparse.Namespace, submission: str) -> int:
    import anyio
    from inspect_ai.scorer import INCORRECT

    from ..harness.scoring.grade import grade
    from .named_suite import load_named_suite, scale_of

    task, [sample] = load_named_suite(args, [args.task])
    result = anyio.run(grade, task, sample, submission, scale_of(args))
    if result.accepted:
        print("accepted")
        return 0
    outcome = "not accepted" if result.needs_review else "incorrect"
    score = "" if result.score == INCORRECT else f" (score {result.score})"
    print(plain(f"{outcome}{score}: {result.reason}".removesuffix(": ")))
    return 1


def _read_submission(name: str) -> str:
    with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise Refusal(f"{name} is over the limit of {MAX_BYTES // 10**6} MB.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Refusal(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
