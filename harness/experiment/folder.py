"""The experiment folder. Whenever the process dies, what is in it stays whole."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ...graph.errors import GraphError
from ..errors import Refusal
from ..record.rows import Row, RunKey, format_rows, read_rows
from ..record.tally import read_run
from .plan import Plan
from .record import default_folder_name, describe, extend, format_experiment
from .settings import read_experiment


def file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.+-]+", "-", text).strip("-.")[:60]


def folder_for(plan: Plan) -> Path:
    return plan.experiment.out or Path("experiments") / file_name(default_folder_name(plan))


class Folder:
    """Reads the folder at `path`, and refuses if `plan` would not be comparable with its runs."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path = path
        self.experiment, self._record = plan.experiment, describe(plan)
        self.rows = {row.key: row for row in read_rows(path / "runs.csv")}
        """One row a run."""
        self.voided = read_rows(path / "voided.csv")
        """The tries that were interrupted, or failed and were made again. Their spending counts."""
        file = path / "experiment.yaml"
        if file.exists():
            old, record = read_experiment(file)
            if not record:
                raise Refusal(
                    f"{file} is your own file, and would be replaced. Choose another --out."
                )
            # A folder where nothing has run yet binds nobody.
            if self.rows or any(path.glob("graphs/*.sqlite")):
                try:
                    self.experiment, self._record = extend(
                        old, record, self.experiment, self._record
                    )
                except Refusal as refusal:
                    raise Refusal(f"Can't add to {path}: {refusal}") from None
        elif self.rows:
            raise Refusal(f"{path} has a runs.csv but no experiment.yaml. Choose another --out.")

    @classmethod
    @contextmanager
    def open(cls, path: Path, plan: Plan) -> Iterator["Folder"]:
        """Take the folder for this process, and account for what an earlier one left."""
        (path / "graphs").mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / ".lock", blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise Refusal(
                f"Another `cairn run` is using {path}. Wait for it, or choose another --out."
            ) from None
        try:
            folder = cls(path, plan)
            folder._replace("experiment.yaml", format_experiment(folder.experiment, folder._record))
            folder._recover()
            yield folder
        finally:
            lock.release()

    def remaining(self, plan: Plan) -> list[RunKey]:
        """The runs that have no result yet. An `error` is none."""
        return [k for k in plan.runs if k not in self.rows or self.rows[k]["status"] == "error"]

    def new_graph(self, key: RunKey) -> Path:
        """A name for the file of one try at `key`."""
        stem = ".".join(map(file_name, (key.suite, key.task, f"e{key.epoch}", key.arm)))
        names = (f"{stem}.sqlite" if n == 1 else f"{stem}.{n}.sqlite" for n in count(1))
        return next(file for name in names if not (file := self.path / "graphs" / name).exists())

    def relative(self, file: str | Path) -> str:
        return Path(file).resolve().relative_to(self.path.resolve()).as_posix()

    def add(self, row: Row) -> None:
        """Record one try. It takes the place of an earlier `error`, unless it was interrupted."""
        if row.end_reason == "interrupted":
            self._void(row)
            return
        earlier = self.rows.get(row.key)
        if earlier is not None:
            self._void(earlier)
        self.rows[row.key] = row
        self._save()

    def _save(self) -> None:
        self._replace("runs.csv", format_rows(self.rows.values()))

    def _void(self, row: Row) -> None:
        if row not in self.voided:
            self.voided.append(row)
            self._replace("voided.csv", format_rows(self.voided))

    def _recover(self) -> None:
        """Give a row to each try that has only its file."""
        known = {row.graph for row in [*self.rows.values(), *self.voided]}
        files = [
            f for f in (self.path / "graphs").glob("*.sqlite") if self.relative(f) not in known
        ]
        found = []
        for file in files:
            with suppress(GraphError):  # The process died while it made the file.
                if row := read_run(file):
                    found.append(row)
        for row in sorted(found, key=lambda row: (row.status != "error", row.started_at)):
            earlier = self.rows.get(row.key)
            if earlier is None or earlier["status"] == "error":
                self.add(row)
            else:
                self._void(row)
        self._save()

    def _replace(self, name: str, text: str) -> None:
        temporary = self.path / f".{name}.new"
        with temporary.open("w", encoding="utf-8", newline="") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(self.path / name)
