"""The tracking process: follows the folders that its parent names, until the parent closes the pipe."""

import contextlib
import json
import os
import queue
import sys
import threading
import warnings
from pathlib import Path
from typing import Protocol

from rlcli.base.console import note
from rlcli.base.errors import RlcliError
from rlcli.base.files import shell_path
from rlcli.base.machine import serve_parent
from rlcli.base.trees import Tree
from rlcli.tracking.mlflow_sink import MlflowSink
from rlcli.tracking.store import failing_fast
from rlcli.tracking.tensorboard_sink import TensorBoardSink

_SECONDS_BETWEEN_SYNCS = 5.0


class Sink(Protocol):
    """Somewhere that a run's folder is sent."""

    folder: Path
    # What to call it in a message.
    place: str
    # How the run ended, once it has: FINISHED, FAILED or KILLED.
    status: str | None

    def sync(self) -> None:
        """Send what is new. With a `status`, send the rest and close. If it raises, it may be called again."""


class _Sinks:
    """The sinks of every run that has not been sent in full."""

    def __init__(self) -> None:
        self._sinks: list[Sink] = []
        self._has_warned = False

    def handle(self, message: Tree) -> None:
        """A message from `tracker.py` either begins to follow a folder, or gives the `status` that its run ended in."""
        folder = Path(message["folder"])
        if "status" in message:
            for sink in self._sinks:
                if sink.folder == folder:
                    sink.status = message["status"]
            return
        self._sinks = [sink for sink in self._sinks if sink.folder != folder]
        if "mlflow" in message["sinks"]:
            self._sinks.append(MlflowSink(folder, message["uri"], message["tags"]))
        if "tensorboard" in message["sinks"]:
            self._sinks.append(TensorBoardSink(folder))

    def sync(self, is_last_try: bool) -> None:
        for sink in list(self._sinks):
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
                    self._sinks.remove(sink)


def _read_stdin(messages: queue.Queue[Tree | None]) -> None:
    """None follows the last message."""
    for line in sys.stdin:
        messages.put(json.loads(line))
    messages.put(None)


def serve() -> None:
    serve_parent()
    # MLflow turns its own warnings back on, past any filter.
    warnings.showwarning = lambda *arguments, **keywords: None
    messages: queue.Queue[Tree | None] = queue.Queue()
    threading.Thread(target=_read_stdin, args=(messages,), daemon=True).start()
    sinks = _Sinks()
    is_pipe_closed = False
    while not is_pipe_closed:
        # Wait for a message or for the next sync, and then take every message that has come.
        with contextlib.suppress(queue.Empty):
            message = messages.get(timeout=_SECONDS_BETWEEN_SYNCS)
            while message is not None:
                sinks.handle(message)
                message = messages.get_nowait()
            is_pipe_closed = True
        sinks.sync(is_last_try=is_pipe_closed)


if __name__ == "__main__":
    with failing_fast():
        serve()
    # Everything is sent, and tearing MLflow down would keep the user waiting.
    os._exit(0)
