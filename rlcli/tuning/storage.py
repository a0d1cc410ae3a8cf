"""Where a study is recorded: a journal in its folder, or PostgreSQL. Both have locks that a dead holder loses."""

import abc
import contextlib
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import filelock
import optuna
from optuna.storages import BaseStorage
from optuna.storages.journal import JournalFileBackend

from rlcli.base.cluster import SECONDS_TO_CONNECT
from rlcli.base.credentials import reveal
from rlcli.base.errors import RunError, UsageError
from rlcli.base.imports import import_module
from rlcli.config.tuning import TuneConfig

if TYPE_CHECKING:
    from sqlalchemy import URL

# Calling it frees a lock.
Release = Callable[[], object]
# The server notices within about half a minute that a worker's host has gone.
_KEEPALIVES = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4"


class StudyStorage(abc.ABC):
    """Optuna's study, rlcli's own values beside it, and named locks. Every worker sees the same."""

    optuna: optuna.Study
    # How long a waiting worker sleeps between looks at what the others have done.
    poll_seconds: float

    @abc.abstractmethod
    def lock(self, name: str) -> Release:
        """Wait for a lock, and take it."""

    @abc.abstractmethod
    def try_lock(self, name: str) -> Release | None:
        """Take a lock if it is free."""

    @contextlib.contextmanager
    def holding(self, name: str) -> Iterator[None]:
        release = self.lock(name)
        try:
            yield
        finally:
            release()

    def read(self, key: str, default: object = None) -> Any:
        """What `write` stored, after a round trip through JSON."""
        return self.optuna._storage.get_study_system_attrs(self.optuna._study_id).get(f"rlcli:{key}", default)

    def write(self, key: str, value: Any) -> None:
        self.optuna._storage.set_study_system_attr(self.optuna._study_id, f"rlcli:{key}", value)

    def _open(self, backend: BaseStorage, name: str) -> None:
        self.optuna = optuna.create_study(storage=backend, study_name=name, direction="maximize", load_if_exists=True)


class Journal(StudyStorage):
    """A file of events in the study's folder, with a file for each lock."""

    poll_seconds = 0.1

    def __init__(self, folder: Path) -> None:
        self._locks = folder / ".locks"
        self._locks.mkdir(exist_ok=True)
        journal = folder / "journal.log"
        # Optuna's own file locks outlive a killed process. It calls only `acquire` and `release` on this one.
        journal_lock: Any = self._file_lock("journal")
        with journal_lock:
            _drop_unfinished_line(journal)
        with self.holding("claims"):
            self._open(optuna.storages.JournalStorage(JournalFileBackend(str(journal), journal_lock)), "rlcli")

    def lock(self, name: str) -> Release:
        lock = self._file_lock(name)
        lock.acquire()
        return lock.release

    def try_lock(self, name: str) -> Release | None:
        lock = self._file_lock(name)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            return None
        return lock.release

    def _file_lock(self, name: str) -> filelock.BaseFileLock:
        return filelock.FileLock(self._locks / name, thread_local=False)


def _drop_unfinished_line(journal: Path) -> None:
    """A process killed while it wrote leaves half a line, which would spoil the next."""
    if not journal.is_file():
        return
    content = journal.read_bytes()
    if not content.endswith(b"\n"):
        with journal.open("r+b") as file:
            file.truncate(content.rfind(b"\n") + 1)


class Database(StudyStorage):
    """PostgreSQL. The locks are advisory ones, on a connection of their own."""

    poll_seconds = 0.5

    def __init__(self, storage: str, name: str) -> None:
        import_module("psycopg", "storage")
        import sqlalchemy

        url = _url(storage)
        options = {"connect_args": {"connect_timeout": SECONDS_TO_CONNECT}, "pool_size": 1}
        # All studies share Optuna's tables, so the lock on creating them belongs to no one study.
        self._lock_scope = ""
        try:
            self._connection = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT", **options).connect()
            self._connection.exec_driver_sql(_KEEPALIVES)
            with self.holding("tables"):
                self._open(optuna.storages.RDBStorage(url.render_as_string(hide_password=False), options), name)
        except sqlalchemy.exc.DBAPIError as error:
            raise UsageError(f"Can't use {_describe_failure(storage, error)}") from None
        self._lock_scope = name

    def lock(self, name: str) -> Release:
        self._call_on_lock("pg_advisory_lock", name)
        return lambda: self._call_on_lock("pg_advisory_unlock", name)

    def try_lock(self, name: str) -> Release | None:
        if not self._call_on_lock("pg_try_advisory_lock", name):
            return None
        return lambda: self._call_on_lock("pg_advisory_unlock", name)

    def _call_on_lock(self, function: str, name: str) -> object:
        """PostgreSQL knows an advisory lock by a 64-bit number, so the name is hashed to one."""
        digest = hashlib.sha256(f"rlcli/{self._lock_scope}/{name}".encode()).digest()
        number = int.from_bytes(digest[:8], signed=True)
        return self._connection.exec_driver_sql(f"SELECT {function}(%s::bigint)", (number,)).scalar()


def open_storage(folder: Path, config: TuneConfig) -> StudyStorage:
    if config.storage:
        return Database(config.storage, str(config.study))
    return Journal(folder)


def _url(storage: str) -> "URL":
    import sqlalchemy

    with contextlib.suppress(sqlalchemy.exc.ArgumentError, ValueError):
        url = sqlalchemy.make_url(reveal(storage))
        # A host with an @ in it is the rest of a password, which no message may show.
        if url.get_backend_name() in ("postgresql", "postgres") and "@" not in (url.host or ""):
            return url.set(drivername="postgresql+psycopg")
    raise UsageError("storage should be postgresql://USER:PASSWORD@HOST:PORT/DATABASE. Write @ in a password as %40.")


def _describe_failure(storage: str, error: BaseException) -> str:
    """Names the database without its password, and gives the first line of the driver's own error."""
    url = _url(storage)
    cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    return f"the database at {url.host or 'localhost'}:{url.port or 5432}/{url.database or ''}: {cause}"


@contextlib.contextmanager
def explaining_database_errors(config: TuneConfig) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if config.storage and type(error).__module__.startswith(("sqlalchemy", "optuna.exceptions")):
            failure = _describe_failure(config.storage, error)
            raise RunError(f"Lost {failure}. The same command continues the study.") from error
        raise
