"""The `cairn` command. Each subcommand is a module that imports heavy code only when it runs."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from ..graph.errors import GraphError
from ..harness.errors import Refusal
from .terminal import plain

COMMANDS = {
    "run": "run arms in pairs on a suite, and compare them",
    "report": "turn experiment folders or runs tables into a report",
    "validate": "prove a suite's tasks sound before spending on them",
    "grade": "check one submission",
    "placebo": "check that no arm wins where coordination cannot help",
    "view": "watch or replay an experiment in the browser",
    "serve": "serve a graph file over HTTP and MCP",
    "doctor": "check the model, the sandbox and Docker",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(f"{message}. See `{self.prog} --help`.")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="cairn",
        description="Does coordinating several agents beat one agent, and at what cost?",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in argv[:1]:
            module = import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(main=module.main)
    return parser.parse_args(argv or ["--help"])


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = parse_arguments(sys.argv[1:] if argv is None else argv)
        return args.main(args)
    except BrokenPipeError:  # Its reader, such as `head`, has seen enough.
        sys.stdout = None  # Or Python would complain again as it flushes at exit.
        return 141
    except (Refusal, GraphError, OSError) as refusal:
        print(f"cairn: {plain(refusal)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("cairn: interrupted", file=sys.stderr)
        return 130
