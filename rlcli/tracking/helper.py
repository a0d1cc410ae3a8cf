"""The tracking process: follows the folders that its parent names, until the parent closes the pipe."""

import contextlib
import json
import os
import queue
import sys
import threading
import warnings
from pathlib import Path
from typing import Any

from rlcli.base.console import note
from rlcli.base.machine import serve_parent
from rlcli.tracking.mlflow_sink import MlflowSink
from rlcli.tracking.tensorboard_sink import TensorBoardSink

_SECONDS_BETWEEN_SYNCS = 5.0
Sink = MlflowSink | TensorBoardSink


def _read(messages: "queue.Queue[dict[str, Any] | None]") -> None:
    for line in sys.stdin:
        messages.put(json.loads(line))
    messages.put(None)


def _obey(message: dict[str, Any], sinks: list[Sink]) -> None:
    folder = Path(message["folder"])
    if "status" in message:
        for sink in sinks:
            if sink.folder == folder:
                sink.status = message["status"]
    else:
        sinks[:] = [sink for sink in sinks if sink.folder != folder]
        sinks += [MlflowSink(folder, message["uri"], message["tags"])] * ("mlflow" in message["sinks"])
        sinks += [TensorBoardSink(folder)] * ("tensorboard" in message["sinks"])


def serve() -> None:
    serve_parent()
    # MLflow turns its own warnings back on, past any filter.
    warnings.showwarning = lambda *arguments, **keywords: None
    messages: queue.Queue[dict[str, Any] | None] = queue.Queue()
    threading.Thread(target=_read, args=(messages,), daemon=True).start()
    sinks: list[Sink] = []
    is_open, has_warned = True, False
    while is_open:
        with contextlib.suppress(queue.Empty):
            message = messages.get(timeout=_SECONDS_BETWEEN_SYNCS)
            while message is not None:
                _obey(message, sinks)
                message = messages.get_nowait()
            is_open = False
        for sink in list(sinks):
            try:
                sink.sync()
            except Exception as error:
                cause = f"{sink.place} failed ({type(error).__name__}: {str(error)[:300]})"
                if not is_open:
                    note(f"{cause}. The run is safe in its folder; send it later with: rlcli resume run={sink.folder}")
                elif not has_warned:
                    note(f"{cause}. Training goes on, and what it misses is sent later.")
                has_warned = True
            else:
                if sink.status:
                    sinks.remove(sink)


if __name__ == "__main__":
    serve()
    # Everything is sent, and tearing MLflow down would keep the user waiting.
    os._exit(0)
