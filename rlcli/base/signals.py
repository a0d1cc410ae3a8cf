"""SIGINT and SIGTERM, put off until the work can stop cleanly."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

from rlcli.base.errors import Stopped

# What Slurm sends, through submitit, before it takes a job's node away.
REQUEUE = [signal.SIGUSR2] if hasattr(signal, "SIGUSR2") else []
_received: list[int] = []


def _handle(number: int, frame: FrameType | None) -> None:
    _received.append(number)
    if _received.count(signal.SIGINT) > 1:
        raise Stopped("Stopped at once. The last checkpoint stands.", number)


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """Inside, a signal only sets `pending()`. A second Ctrl-C stops at once.

    A launcher's handler of `REQUEUE` is called on the way out, once the work has its checkpoint.
    """
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) is _handle:
        yield
        return
    requeue = [number for number in REQUEUE if callable(signal.getsignal(number))]
    previous = {number: signal.signal(number, _handle) for number in (signal.SIGINT, signal.SIGTERM, *requeue)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        owed = set(requeue) & set(_received)
        _received.clear()
        for number in owed:
            signal.raise_signal(number)


def ignore() -> None:
    """For a process that is stopped by its parent, though a terminal or Slurm signals them both."""
    for number in (signal.SIGINT, signal.SIGTERM, *REQUEUE):
        signal.signal(number, signal.SIG_IGN)


def pending() -> bool:
    return bool(_received)


def raise_if_pending(message: str) -> None:
    if _received:
        raise Stopped(message, _received[0])
