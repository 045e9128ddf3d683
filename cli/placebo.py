"""`cairn placebo`: put arms through worlds in which coordination cannot help."""

import argparse
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from .terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--arms", metavar="A,B", help="to compare with direct (default: all of ours)")
    add("--loop", metavar="NAME", help="of every session, as in `cairn run` (default: native)")
    add("--worlds", metavar="A,B", help="only `calm` and these")
    add("--seed", metavar="N", help="chooses the tasks and their luck (default: 0)")
    add("--size", metavar="N", help="N times as many tasks, up to 100 (default: 1)")
    add(
        "--cutoff",
        metavar="TIME",
        help="of the worlds that play against the clock; raise it on a busy machine (default: 30s)",
    )
    add("--out", type=Path, metavar="DIR", help="a new folder in which to keep the experiments")
    parser.epilog = "Exits with 0 if every check passed, 1 if any did not, and 2 on bad input."


def main(args: argparse.Namespace) -> int:
    from ..simulation.placebo.benchmark import Result, run_benchmark
    from ..simulation.placebo.settings import PlaceboSettings
    from ..simulation.placebo.table import markdown, verdict

    def show_progress(result: Result) -> None:
        print(f"{result.trial.world.name}: {verdict(result.findings)}", file=sys.stderr)

    flags = {name: getattr(args, name) for name in PlaceboSettings.model_fields}
    settings = PlaceboSettings.of({name: flags[name] for name in flags if flags[name] is not None})
    with ExitStack() as stack:
        for ending in (signal.SIGTERM, signal.SIGHUP):  # Like Ctrl-C, they end the experiments too.
            stack.callback(signal.signal, ending, signal.signal(ending, signal.default_int_handler))
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="cairn-placebo-"))
        results = run_benchmark(settings, args.out or Path(scratch), on_result=show_progress)
    print(plain(markdown(results)))
    return 1 if any(result.findings for result in results) else 0
