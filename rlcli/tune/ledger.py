"""Where a study is recorded: a journal in its folder, or PostgreSQL. Both have locks that a dead holder loses."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import filelock
import optuna
from optuna.storages.journal import JournalFileBackend

from rlcli.base.cluster import SECONDS_TO_CONNECT
from rlcli.base.credentials import reveal
from rlcli.base.errors import RunError, UsageError
from rlcli.base.imports import import_module
from rlcli.tune.config import TuneConfig

Release = Callable[[], Any]
# The server notices within about half a minute that a worker's host has gone.
_KEEPALIVES = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4"


class Ledger:
    optuna: optuna.Study
    # Seconds between looks at what other workers have done.
    pause = 0.1

    def lock(self, name: str, wait: bool) -> Release | None:
        raise NotImplementedError

    @contextlib.contextmanager
    def holding(self, name: str) -> Iterator[None]:
        release = self.lock(name, wait=True)
        try:
            yield
        finally:
            release and release()

    def recall(self, key: str, default: Any = None) -> Any:
        return self.optuna._storage.get_study_system_attrs(self.optuna._study_id).get(f"rlcli:{key}", default)

    def remember(self, key: str, value: Any) -> None:
        self.optuna._storage.set_study_system_attr(self.optuna._study_id, f"rlcli:{key}", value)

    def _open(self, storage: Any, name: str) -> None:
        self.optuna = optuna.create_study(storage=storage, study_name=name, direction="maximize", load_if_exists=True)


class Journal(Ledger):
    def __init__(self, folder: Path) -> None:
        self._locks, journal = folder / ".locks", folder / "journal.log"
        self._locks.mkdir(exist_ok=True)
        # Optuna's own file locks outlive a killed process.
        lock: Any = filelock.FileLock(self._locks / "journal", thread_local=False)
        with lock:
            # A process killed while it wrote leaves half a line, which would spoil the next.
            if journal.is_file() and not (content := journal.read_bytes()).endswith(b"\n"):
                with journal.open("r+b") as file:
                    file.truncate(content.rfind(b"\n") + 1)
        with self.holding("claims"):
            self._open(optuna.storages.JournalStorage(JournalFileBackend(str(journal), lock)), "rlcli")

    def lock(self, name: str, wait: bool) -> Release | None:
        lock = filelock.FileLock(self._locks / name, thread_local=False)
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(timeout=-1 if wait else 0)
            return lock.release
        return None


class Database(Ledger):
    """The locks are advisory ones, on a connection of their own."""

    pause = 0.5

    def __init__(self, storage: str, name: str) -> None:
        import_module("psycopg", "storage")
        import sqlalchemy

        url, self._name = _url(storage), ""
        options: Any = {"connect_args": {"connect_timeout": SECONDS_TO_CONNECT}, "pool_size": 1}
        try:
            self._locks = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT", **options).connect()
            self._locks.exec_driver_sql(_KEEPALIVES)
            # Named alike for every study, as they all share Optuna's tables.
            with self.holding("tables"):
                self._open(optuna.storages.RDBStorage(url.render_as_string(hide_password=False), options), name)
        except sqlalchemy.exc.DBAPIError as error:
            raise UsageError(f"Can't use {_trouble(storage, error)}") from None
        self._name = name

    def lock(self, name: str, wait: bool) -> Release | None:
        key = int.from_bytes(hashlib.sha256(f"rlcli/{self._name}/{name}".encode()).digest()[:8], signed=True)

        def call(function: str) -> Any:
            return self._locks.exec_driver_sql(f"SELECT {function}(%s::bigint)", (key,)).scalar()

        if call("pg_advisory_lock" if wait else "pg_try_advisory_lock") is False:
            return None
        return lambda: call("pg_advisory_unlock")


def _url(storage: str) -> Any:
    import sqlalchemy

    with contextlib.suppress(sqlalchemy.exc.ArgumentError, ValueError):
        url = sqlalchemy.make_url(reveal(storage))
        # A host with an @ in it is the rest of a password, which no message may show.
        if url.get_backend_name() in ("postgresql", "postgres") and "@" not in (url.host or ""):
            return url.set(drivername="postgresql+psycopg")
    raise UsageError("storage should be postgresql://USER:PASSWORD@HOST:PORT/DATABASE. Write @ in a password as %40.")


def _trouble(storage: str, error: BaseException) -> str:
    url, cause = _url(storage), str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    return f"the database at {url.host or 'localhost'}:{url.port or 5432}/{url.database or ''}: {cause}"


@contextlib.contextmanager
def naming_a_lost_database(config: TuneConfig) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if config.storage and type(error).__module__.startswith(("sqlalchemy", "optuna.exceptions")):
            raise RunError(f"Lost {_trouble(config.storage, error)}. The same command continues the study.") from error
        raise
