"""How a study's workers on this machine are told to save their runs and stop.

The supervisor holds a lock for as long as they are to go on. A signal wouldn't do: on Windows it ends a process at
once, and a launcher doesn't pass it on to its jobs. The lock is also freed if the supervisor is killed.
"""

import contextlib
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import filelock

from rlcli.base import signals

_POLL_SECONDS = 0.1


@contextlib.contextmanager
def permit_to_work() -> Iterator[filelock.BaseFileLock]:
    """The supervisor's lock, already held."""
    with tempfile.TemporaryDirectory(prefix="rlcli-study-", ignore_cleanup_errors=True) as folder:
        lock = filelock.FileLock(Path(folder, "permit"))
        with lock:
            yield lock


@contextlib.contextmanager
def while_permitted(path: str | None) -> Iterator[None]:
    """Inside, signals are deferred, and the release of the lock at `path` counts as one. None waits for no lock."""
    has_left = threading.Event()

    def watch(lock: filelock.BaseFileLock) -> None:
        while not has_left.is_set():
            with contextlib.suppress(filelock.Timeout), lock.acquire(timeout=0):
                signal.raise_signal(signal.SIGTERM)
                return
            has_left.wait(_POLL_SECONDS)

    with signals.deferred():
        if path is None:
            yield
            return
        watcher = threading.Thread(target=watch, args=[filelock.FileLock(path)], daemon=True)
        watcher.start()
        try:
            yield
        finally:
            has_left.set()
            watcher.join()
