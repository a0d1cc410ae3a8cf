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

_SECONDS_BETWEEN_SYNCS = 5.0


def _read(messages: "queue.Queue[dict[str, Any] | None]") -> None:
    for line in sys.stdin:
        messages.put(json.loads(line))
    messages.put(None)


def serve() -> None:
    serve_parent()
    # MLflow turns its own warnings back on, past any filter.
    warnings.showwarning = lambda *arguments, **keywords: None
    messages: queue.Queue[dict[str, Any] | None] = queue.Queue()
    threading.Thread(target=_read, args=(messages,), daemon=True).start()
    sinks: dict[str, MlflowSink] = {}
    is_open, has_warned = True, False
    while is_open:
        with contextlib.suppress(queue.Empty):
            message = messages.get(timeout=_SECONDS_BETWEEN_SYNCS)
            while message is not None:
                if "status" in message:
                    sinks[message["folder"]].status = message["status"]
                else:
                    sinks[message["folder"]] = MlflowSink(Path(message["folder"]), message["uri"], message["tags"])
                message = messages.get_nowait()
            is_open = False
        for place, sink in list(sinks.items()):
            try:
                sink.sync()
            except Exception as error:
                cause = f"MLflow at {sink.uri} failed ({type(error).__name__}: {str(error)[:300]})"
                if not is_open:
                    note(f"{cause}. The run is safe in its folder; send it later with: rlcli resume run={place}")
                elif not has_warned:
                    note(f"{cause}. Training goes on, and what MLflow misses is sent later.")
                has_warned = True
            else:
                if sink.status:
                    del sinks[place]


if __name__ == "__main__":
    serve()
    # Everything is sent, and tearing MLflow down would keep the user waiting.
    os._exit(0)
