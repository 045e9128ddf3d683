"""`cairn validate`: prove a suite's tasks sound before spending on them."""

import argparse
import sys
from collections import Counter

from .options import add_suite_arguments
from .terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suite", metavar="SUITE", help="smoke, frontiermath, cybench, or a file of problems"
    )
    add_suite_arguments(parser)
    parser.epilog = "Exits with 0 if every task passed, 1 if any did not, and 2 on bad input."


def main(args: argparse.Namespace) -> int:
    from ..harness.validate import Soundness, validate
    from .named_suite import load_named_suite

    task, samples = load_named_suite(args, args.tasks)
    width = max(len(str(sample.id)) for sample in samples)
    counts: Counter[Soundness] = Counter()
    errors = set()
    for finding in validate(task, samples, kind=args.sandbox, progress=_show_progress):
        counts[finding.status] += 1
        detail = " ".join(finding.detail.split())
        if finding.status == Soundness.ERROR:
            detail = "As above." if detail in errors else detail
            errors.add(detail)
        line = f"{finding.task:{width}}  {finding.status:9} {finding.seconds:6.1f} s  "
        print(plain(line + detail).rstrip(), flush=True)

    passed = counts.pop(Soundness.PASSED, 0)
    others = "".join(f", {count} {status}" for status, count in counts.items())
    print(f"{passed} of {len(samples)} passed{others}.")
    return 0 if passed == len(samples) else 1


def _show_progress(message: str) -> None:
    print(plain(message), file=sys.stderr)
