"""The graph file's formats: laying out a new file, and upgrading one from an earlier release."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from .errors import StorageError

APPLICATION_ID = int.from_bytes(b"CAIR")
UPGRADES = {1: "ALTER TABLE projects ADD COLUMN bootstrap_enabled INTEGER NOT NULL DEFAULT 1"}
"""From each format to the next. A read-only file is not upgraded, so queries must suit them all."""
FORMAT_VERSION = len(UPGRADES) + 1


def prepare_to_write(connection: sqlite3.Connection, path: Path) -> None:
    """Lay out an empty file, or upgrade an older one. Any other is refused, untouched."""
    if path.stat().st_size == 0:
        connection.executescript(
            f"BEGIN IMMEDIATE; {Path(__file__).with_name('schema.sql').read_text()}"
            f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
            "COMMIT;"
        )
    version = format_of(connection, path)
    if not os.access(path, os.W_OK):
        raise StorageError(f"{path} is not writable", "Work on a copy.")
    if version < FORMAT_VERSION:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            # Another process may have upgraded it while this one waited for the lock.
            for older in range(format_of(connection, path), FORMAT_VERSION):
                connection.execute(UPGRADES[older])
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    # The mode is stored in the file. This fails while another opener is setting it.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode = WAL")


def format_of(connection: sqlite3.Connection, path: Path) -> int:
    """Refuses another program's file, and a later release's."""
    application, version = connection.execute(
        "SELECT * FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION_ID or version < 1:
        raise StorageError(f"{path} is not a cairn graph file", "Name another file.")
    if version > FORMAT_VERSION:
        raise StorageError(
            f"{path} has graph format {version}, and this cairn reads up to {FORMAT_VERSION}",
            "Upgrade cairn-eval to open it.",
        )
    return version
