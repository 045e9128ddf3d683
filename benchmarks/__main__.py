"""`python -m benchmarks [NAME ...]` prints each figure beside its peer from the same run."""

import argparse
from importlib import import_module
from pathlib import Path

known = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {', '.join(known)}")
parser.add_argument("--peer", metavar="URL", help="another graph server, for `service` to measure")
args = parser.parse_args()
names = args.names or known
if unknown := set(names) - set(known):
    parser.error(f"there is no {min(unknown)!r}; choose from {', '.join(known)}")
if args.peer and "service" not in names:
    parser.error("--peer goes with `service`")

print("| Work | Ours | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
for name in names:
    options = {"peer": args.peer} if name == "service" else {}
    for figure in import_module(f"benchmarks.bench_{name}").measure(**options):
        print(figure.row(), flush=True)
