"""`python -m benchmarks [NAME ...]` prints each figure beside its peer from the same run."""

import sys
from importlib import import_module
from pathlib import Path

names = sys.argv[1:] or sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
print("| Work | Ours | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
for name in names:
    for figure in import_module(f"benchmarks.bench_{name}").measure():
        print(figure.row(), flush=True)
