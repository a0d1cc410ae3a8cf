"""Opening MLflow: the user's server, or an SQLite file under `runs/` that needs no set-up."""

import contextlib
import logging
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import filelock

from rlcli.base.files import RUNS, cache_folder

if TYPE_CHECKING:
    from mlflow import MlflowClient

_QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    # rlcli retries by itself, and must not wait minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
}


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{(RUNS / 'mlflow.db').absolute().as_posix()}"


def database_of(uri: str) -> Path | None:
    """The file of an SQLite store, or None for any other."""
    return Path(uri.removeprefix("sqlite:///")).absolute() if uri.startswith("sqlite:///") else None


def quiet_environment() -> None:
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)


def exclusive(uri: str) -> contextlib.AbstractContextManager[object]:
    """Keeps this machine's processes from racing to create the same store, experiment or model."""
    database = database_of(uri)
    path = database.with_name(f".{database.name}.lock") if database else cache_folder() / "mlflow.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(path)


def open_client(uri: str) -> "MlflowClient":
    quiet_environment()
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    logging.getLogger("alembic").setLevel(logging.ERROR)
    if database := database_of(uri):
        with exclusive(uri):
            if not database.exists():
                _create(database, mlflow.__version__)
    return mlflow.MlflowClient(uri, uri)


def _create(database: Path, mlflow_version: str) -> None:
    """Copy an empty store into place. Migrating one takes seconds, and a half-made one can't be opened again."""
    template = cache_folder() / f"mlflow-{mlflow_version}.db"
    template.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(template.with_suffix(".lock")):
        if not _is_sound(template):
            _make_empty_store(template)
    draft = Path(shutil.copyfile(template, database.with_name(f".{database.name}.new")))
    with contextlib.closing(sqlite3.connect(draft)) as connection, connection:
        connection.execute("UPDATE experiments SET artifact_location = ?", [artifact_root(database, "0")])
    draft.replace(database)


def _make_empty_store(path: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as scratch:
        made = Path(scratch, "mlflow.db")
        SqlAlchemyStore(f"sqlite:///{made.as_posix()}", Path(scratch).as_uri()).engine.dispose()
        made.replace(path)


def _is_sound(database: Path) -> bool:
    if database.is_file():
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(database)) as connection:
            is_whole = connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
            return is_whole and connection.execute("SELECT 1 FROM experiments").fetchone() is not None
    return False


def artifact_root(database: Path, experiment: str) -> str:
    return (database.parent / "mlartifacts" / experiment).as_uri()
