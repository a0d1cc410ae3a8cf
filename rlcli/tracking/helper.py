"""The tracking process: follows the folders that its parent names, until the parent closes the pipe.

It may share a core with training, so whatever is slow to import waits until `Pace` allows it.
"""

import contextlib
import gc
import json
import os
import queue
import sys
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from rlcli.base.console import note
from rlcli.base.errors import RlcliError
from rlcli.base.machine import serve_parent
from rlcli.base.trees import Tree
from rlcli.tracking import warm_up
from rlcli.tracking.mlflow_sink import MlflowSink
from rlcli.tracking.pace import Pace
from rlcli.tracking.tensorboard_sink import TensorBoardSink

_SECONDS_BETWEEN_SYNCS = 5.0
# In a study or a multirun, ended runs could otherwise pile up for hours, and a kill would keep them all from MLflow.
_SECONDS_AN_ENDED_RUN_WAITS = 60.0


class Sink(Protocol):
    """Somewhere that a run's folder is sent."""

    folder: Path
    # What to call it in a message.
    place: str
    # How the run ended, once it has: FINISHED, FAILED or KILLED; and when.
    status: str | None
    end_time: float | None

    @property
    def cpu_seconds(self) -> float:
        """Roughly what a sync takes, with any imports that it needs."""

    def sync(self) -> None:
        """Send what is new. With a `status`, send the rest and close. If it raises, it may be called again."""


class _Sinks:
    """The sinks of every run that has not been sent in full."""

    def __init__(self) -> None:
        # When each may next be synced, in the order in which their runs began.
        self._due: dict[Sink, float] = {}
        self._has_warned = False

    def follow(self, message: Tree) -> None:
        folder = Path(message["folder"])
        self._due = {sink: due for sink, due in self._due.items() if sink.folder != folder}
        if "mlflow" in message["sinks"]:
            self._due[MlflowSink(folder, message["uri"], message["origin"])] = 0.0
        if "tensorboard" in message["sinks"]:
            self._due[TensorBoardSink(folder)] = 0.0

    def end(self, message: Tree) -> None:
        for sink in self._due:
            if sink.folder == Path(message["folder"]):
                sink.status, sink.end_time = message["status"], message["time"]
                self._due[sink] = 0.0

    def sync_some(self, pace: Pace) -> None:
        """Sync those that are due, for as long as `pace` allows. Those that have waited longest go first."""
        for sink, due in sorted(self._due.items(), key=lambda item: item[1]):
            if due <= time.monotonic() and (_is_overdue(sink) or pace.allows(sink.cpu_seconds)):
                self._due[sink] = time.monotonic() + _SECONDS_BETWEEN_SYNCS
                with pace.working():
                    self._sync(sink, is_last_try=False)

    def sync_all(self) -> None:
        for sink in list(self._due):
            self._sync(sink, is_last_try=True)

    def _sync(self, sink: Sink, is_last_try: bool) -> None:
        from rlcli.base.files import shell_path

        try:
            sink.sync()
        except Exception as error:
            cause = f"{sink.place} failed ({type(error).__name__}: {str(error)[:300]}). "
            if isinstance(error, RlcliError):
                cause = f"{error}\n"
            if is_last_try:
                command = f"rlcli resume run={shell_path(sink.folder)}"
                note(f"{cause}The run is safe in its folder; send it later with: {command}")
            elif not self._has_warned:
                note(f"{cause}Training goes on, and what it misses is sent later.")
            self._has_warned = True
        else:
            if sink.status:
                del self._due[sink]


def _is_overdue(sink: Sink) -> bool:
    return sink.end_time is not None and time.time() - sink.end_time > _SECONDS_AN_ENDED_RUN_WAITS


class _Helper:
    def __init__(self) -> None:
        self._sinks = _Sinks()
        self._pace = Pace()
        # None until a run that uses MLflow is expected.
        self._warm_up: list[Callable[[], object]] | None = None

    def serve(self, messages: queue.Queue[Tree | None]) -> None:
        while True:
            # Wait for a message or for the next look at the processor, and then take every message that has come.
            with contextlib.suppress(queue.Empty):
                message = messages.get(timeout=self._pace.seconds_to_next_look)
                while message is not None:
                    self.handle(message)
                    message = messages.get_nowait()
                # Training is over and the user is waiting, so the pace no longer applies.
                self._sinks.sync_all()
                return
            self.work()

    def handle(self, message: Tree) -> None:
        """`tracker.py` says that a run is about to begin, that it has begun, or that it has ended."""
        if message["event"] == "end":
            self._sinks.end(message)
            return
        if message["event"] == "begin":
            # Since this process started, the user's code may have set MLflow's variables, or rlcli hidden a credential.
            os.environ.update(message["environment"])
            self._sinks.follow(message)
        if "mlflow" in message["sinks"] and self._warm_up is None:
            self._warm_up = warm_up.steps(message["uri"])

    def work(self) -> None:
        """Do what there is time for."""
        self._pace.look()
        while self._warm_up and self._pace.is_core_spare:
            # If a step fails, the sync that needs it fails too, and says why.
            with self._pace.working(), contextlib.suppress(Exception):
                self._warm_up.pop(0)()
        self._sinks.sync_some(self._pace)


def _read_stdin(messages: queue.Queue[Tree | None]) -> None:
    """None follows the last message."""
    for line in sys.stdin:
        messages.put(json.loads(line))
    messages.put(None)


def main() -> None:
    serve_parent()
    # Nearly all objects here come from imports and last, yet each collection would go through them again.
    gc.set_threshold(100_000)
    warm_up.shorten_package_scans()
    # MLflow turns its own warnings back on, past any filter.
    warnings.showwarning = lambda *arguments, **keywords: None
    messages: queue.Queue[Tree | None] = queue.Queue()
    threading.Thread(target=_read_stdin, args=(messages,), daemon=True).start()
    _Helper().serve(messages)
    # Everything is sent, and tearing MLflow down would keep the user waiting.
    os._exit(0)


if __name__ == "__main__":
    main()
