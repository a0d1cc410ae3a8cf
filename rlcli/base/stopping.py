"""How a study's workers, or a multirun's jobs, on this machine are told to save their runs and stop.

The process that starts them holds a lock for as long as they are to go on. A signal wouldn't do: on Windows it ends a
process at once, and a launcher doesn't pass it on to its jobs. The lock is also freed if its holder is killed.
"""

import contextlib
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from rlcli.base import signals
from rlcli.base.console import note

_POLL_SECONDS = 0.1


@contextlib.contextmanager
def permit_to_work() -> Iterator[filelock.BaseFileLock]:
    """The lock, already held."""
    with tempfile.TemporaryDirectory(prefix="rlcli-", ignore_cleanup_errors=True) as folder:
        lock = filelock.FileLock(Path(folder, "permit"), thread_local=False)
        with lock:
            yield lock


@contextlib.contextmanager
def permit_until_signal() -> Iterator[str]:
    """For a process that is blocked while its jobs run. Yields the path of a lock that a signal releases."""
    with signals.deferred(), permit_to_work() as permit:

        def release() -> None:
            permit.release()
            note("Stopping once the running jobs have saved. A second Ctrl-C stops at once.")

        with _when(signals.pending, release):
            yield permit.lock_file


@contextlib.contextmanager
def while_permitted(path: str | None) -> Iterator[None]:
    """Inside, signals are deferred, and the release of the lock at `path` counts as one. None waits for no lock."""
    with signals.deferred():
        if path is None:
            yield
        else:
            with _when(lambda: _is_free(path), lambda: signal.raise_signal(signal.SIGTERM)):
                yield


def _is_free(path: str) -> bool:
    # A holder that has ended in good order has removed the folder too.
    if not Path(path).parent.exists():
        return True
    with contextlib.suppress(filelock.Timeout), filelock.FileLock(path, timeout=0):
        return True
    return False


@contextlib.contextmanager
def _when(condition: Callable[[], bool], action: Callable[[], None]) -> Iterator[None]:
    """Call `action` once: on entry if `condition` holds already, or else from a thread if it comes to hold inside."""
    if condition():
        action()
        yield
        return
    has_left = threading.Event()

    def watch() -> None:
        while not has_left.wait(_POLL_SECONDS):
            if condition():
                action()
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        has_left.set()
        watcher.join()
