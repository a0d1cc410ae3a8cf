"""Opening MLflow: the user's server, or an SQLite file under `runs/` that needs no set-up."""

import contextlib
import importlib
import logging
import os
import shlex
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import filelock

from rlcli.base.credentials import redact
from rlcli.base.errors import UsageError
from rlcli.base.files import RUNS, cache_folder
from rlcli.tracking.relocation import artifact_root, follow_move

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
}
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(RUNS / "mlflow.db")


def registry_uri(tracking: str) -> str:
    return os.environ.get("MLFLOW_REGISTRY_URI") or tracking


def _sqlite_uri(database: Path) -> str:
    """SQLAlchemy decodes `%` escapes in the path, and takes `?` for the start of its options."""
    return "sqlite:///" + database.absolute().as_posix().replace("%", "%25").replace("?", "%3F")


def database_of(uri: str) -> Path | None:
    """The file of an SQLite store, or None for any other."""
    if not uri.startswith("sqlite:///"):
        return None
    return Path(os.path.abspath(unquote(uri.removeprefix("sqlite:///").partition("?")[0])))


def quiet_environment() -> None:
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)


@contextlib.contextmanager
def failing_fast() -> Iterator[None]:
    """For callers that retry by themselves. MLflow would wait minutes for a server that is down."""
    added = {name: value for name, value in _IMPATIENT.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def exclusive(uri: str) -> contextlib.AbstractContextManager[object]:
    """Keeps this machine's processes from racing to create the same store, experiment or model."""
    database = database_of(uri)
    path = database.with_name(f".{database.name}.lock") if database else cache_folder() / "mlflow.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(path)


def import_mlflow() -> None:
    """With its telemetry and its chatter turned off."""
    quiet_environment()
    importlib.import_module("mlflow")
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    logging.getLogger("alembic").setLevel(logging.ERROR)


def open_client(uri: str) -> "MlflowClient":
    import_mlflow()
    import mlflow

    for store in {uri, registry_uri(uri)}:
        if database := database_of(store):
            with exclusive(store):
                if not database.exists():
                    _create(database)
                follow_move(database)
    try:
        return mlflow.MlflowClient(uri, registry_uri(uri))
    except Exception as error:
        if "out-of-date database schema" not in str(error) and "Can't locate revision" not in str(error):
            raise
        address = shlex.quote(uri) if redact(uri) == uri else '"$MLFLOW_TRACKING_URI"'
        raise UsageError(
            f"The store at {redact(uri)} was made by another version of MLflow than this one, {mlflow.__version__}. "
            "If that was newer, upgrade MLflow. If it was older, back the store up and run: "
            f"mlflow db upgrade {address}"
        ) from error


def runs_in(client: "MlflowClient", experiment_id: str, deleted: bool = False) -> list["Run"]:
    """All of an experiment's active runs, or all of its deleted ones."""
    from mlflow.entities import ViewType

    view = ViewType.DELETED_ONLY if deleted else ViewType.ACTIVE_ONLY
    page = client.search_runs([experiment_id], run_view_type=view)
    runs = list(page)
    while page.token:
        page = client.search_runs([experiment_id], run_view_type=view, page_token=page.token)
        runs += page
    return runs


def empty_store() -> Path:
    """The one in the user's cache, which new stores are copied from, since migrating one takes seconds."""
    import mlflow

    template = cache_folder() / f"mlflow-{mlflow.__version__}.db"
    template.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(template.with_suffix(".lock")):
        if not _is_sound(template):
            _make_empty_store(template)
    return template


def _create(database: Path) -> None:
    """It appears whole or not at all, since a half-made store can't be opened again."""
    draft = Path(shutil.copyfile(empty_store(), database.with_name(f".{database.name}.new")))
    with contextlib.closing(sqlite3.connect(draft)) as connection, connection:
        connection.execute("UPDATE experiments SET artifact_location = ?", [artifact_root(database, "0")])
    draft.replace(database)


def _make_empty_store(path: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    # This process may be killed half-way, and the next then clears up.
    for stale in path.parent.glob(f"{path.name}.*"):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{path.name}.", dir=path.parent, ignore_cleanup_errors=True) as scratch:
        made = Path(scratch, "mlflow.db")
        SqlAlchemyStore(_sqlite_uri(made), Path(scratch).as_uri()).engine.dispose()
        made.replace(path)


def _is_sound(database: Path) -> bool:
    if database.is_file():
        with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(database)) as connection:
            is_whole = connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
            return is_whole and connection.execute("SELECT 1 FROM experiments").fetchone() is not None
    return False
