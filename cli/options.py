"""Options that several commands share."""

import argparse

from ..harness.inputs.unquoted import Unquoted


def key_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"write {text!r} as KEY=VALUE")
    return key.strip(), Unquoted(value)


def add_suite_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tasks", metavar="ID,ID", help="only these tasks")
    parser.add_argument(
        "--sandbox",
        type=str.lower,
        choices=["bwrap", "docker", "k8s"],
        help="default: the suite's own",
    )
    parser.add_argument("--problems", metavar="FILE", help="your own problems, for frontiermath")
    parser.add_argument(
        "--columns",
        metavar="FIELD=COLUMN,...",
        help="where a file of problems keeps its statement, answer, id and so on",
    )
    parser.add_argument("--score", metavar="KEY", help="which of a task's scores counts")
    parser.add_argument(
        "--score-range",
        metavar="WORST,BEST",
        help="its scale (default 0,1; 1,0 if lower is better)",
    )
    parser.add_argument(
        "--threshold", metavar="SCORE", help="from which an answer is accepted (default: the best)"
    )
    parser.add_argument(
        "-T",
        dest="suite_args",
        type=key_value,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="an argument of the suite",
    )
