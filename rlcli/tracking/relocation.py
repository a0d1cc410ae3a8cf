"""MLflow stores absolute paths. When a project's folder is moved or copied, this points its store at the new place."""

import contextlib
import os
import sqlite3
from pathlib import Path
from urllib.parse import urlsplit

from rlcli.base.files import RUNS

# The tag that holds the folder in which a run was trained.
FOLDER_TAG = "rlcli.folder"
_ARTIFACTS = "mlartifacts"
# Each table and column that holds the URI of a folder of artifacts.
_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


def artifact_root(database: Path, experiment: str) -> str:
    return (database.parent / _ARTIFACTS / experiment).as_uri()


def local_path(uri: str) -> Path | None:
    """The path of a `file:` URI, or None for any other."""
    from urllib.request import url2pathname

    return Path(url2pathname(urlsplit(uri).path)) if uri.startswith("file:///") else None


def follow_move(database: Path) -> None:
    """Only a project's own store is changed. The caller holds its lock."""
    if (database.parent.name, database.name) != (RUNS.name, "mlflow.db"):
        return
    project = database.parents[1]
    # If the store is read-only or damaged, MLflow says so when that matters.
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(database)) as connection, connection:
        for old in _projects(connection):
            # A link is only another name for the same place.
            if (old / RUNS).resolve() == database.parent.resolve():
                continue
            old_root, new_root = (f"{(folder / RUNS / _ARTIFACTS).as_uri()}/" for folder in (old, project))
            for table, column in _LOCATIONS:
                _rewrite(connection, table, column, old_root, new_root)
            _rewrite(connection, "tags", "value", f"{old}{os.sep}", f"{project}{os.sep}", f"key = '{FOLDER_TAG}'")


def _projects(connection: sqlite3.Connection) -> set[Path]:
    """The project folders in which the store's experiments keep their artifacts."""
    paths = [local_path(uri or "") for (uri,) in connection.execute("SELECT artifact_location FROM experiments")]
    return {path.parents[2] for path in paths if path and path.parts[-3:-1] == (RUNS.name, _ARTIFACTS)}


def _rewrite(connection: sqlite3.Connection, table: str, column: str, old: str, new: str, where: str = "1") -> None:
    """Replace the prefix `old` with `new`, except for files that stayed behind."""
    query = f"SELECT rowid, {column} FROM {table} WHERE {where} AND instr({column}, ?) = 1"
    for row, location in connection.execute(query, [old]).fetchall():
        moved = new + location.removeprefix(old)
        has_stayed = _exists(location) and not _exists(moved)
        # An experiment's location is for its next runs, which belong in this project.
        if table == "experiments" or not has_stayed:
            connection.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [moved, row])


def _exists(location: str) -> bool:
    return os.path.exists(local_path(location) or location)
