"""`python -m benchmarks.other_tasks [--keep DIR] [TASK ...]` checks others' tasks' scores.

inspect-evals would slow every start of Inspect, so it goes into an environment of its own. That
needs Python 3.12, and three tasks need Docker. It exits with 1 if any score differs.
"""

import argparse
import os
import subprocess
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

ROOT = Path(__file__).parents[2]
INSPECT = f"inspect-ai=={version('inspect-ai')}"
PACKAGES = [
    INSPECT,
    "inspect-evals[agentdojo]==0.26.0",
    "inspect-harbor==1.0.0",
    "swebench==4.1.0",  # Version 5 lacks modules that inspect-evals imports.
    "pip",
]


def install(folder, interpreter):
    """The environment's Python. Inspect's examples are only in its source distribution."""
    uv, python = find_uv_bin(), folder / "env" / "bin" / "python"
    if not (folder / "examples").exists():
        for command in (
            [uv, "venv", "-q", "--allow-existing", "--python", interpreter, folder / "env"],
            [uv, "pip", "install", "-q", "--python", python, "-e", ROOT, *PACKAGES],
            [python, "-m", "pip", "download", "-q", "--no-deps", "--no-binary=inspect-ai", INSPECT],
        ):
            subprocess.run(command, check=True, cwd=folder)
        with tarfile.open(next(folder.glob("inspect_ai-*.tar.gz"))) as source:
            examples = [each for each in source if each.name.split("/")[1:2] == ["examples"]]
            source.extractall(folder, examples, filter="data")
        next(folder.glob("inspect_ai-*/examples")).rename(folder / "examples")
    return python


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tasks", nargs="*", help="parts of the names of the rows to make")
parser.add_argument("--keep", type=Path, metavar="DIR", help="for the environment and the runs")
parser.add_argument("--python", default="3.12", help="the interpreter to make the environment of")
args = parser.parse_args()
with TemporaryDirectory() as temporary:
    folder = (args.keep or Path(temporary)).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    command = [install(folder, args.python), "-m", f"{__package__}.compare", folder, *args.tasks]
    # bubblewrap may have been installed beside this interpreter.
    path = os.pathsep.join([os.environ["PATH"], str(Path(sys.executable).parent)])
    sys.exit(subprocess.run(command, cwd=ROOT, env=os.environ | {"PATH": path}).returncode)
