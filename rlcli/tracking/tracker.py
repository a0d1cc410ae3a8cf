"""The run's end of tracking. A helper process reads the run's folder, so no sink is ever on the hot path."""

import contextlib
import json
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rlcli.base.console import waiting
from rlcli.base.errors import Stopped
from rlcli.base.machine import start_helper
from rlcli.tracking.store import tracking_uri


class _Helper:
    """Started on first use, and shared by all the runs inside the outermost `session`."""

    process: Any = None
    sessions = 0

    @classmethod
    def send(cls, **message: Any) -> None:
        if cls.process is None:
            cls.process = start_helper("rlcli.tracking.helper", stdin=subprocess.PIPE, stdout=2)
        # A helper that died has said why, and training goes on without it.
        with contextlib.suppress(OSError):
            cls.process.stdin.write(json.dumps(message).encode() + b"\n")
            cls.process.stdin.flush()


@contextlib.contextmanager
def session(shows_wait: bool = False) -> Iterator[None]:
    """On leaving the outermost one, wait until all that its runs wrote has been sent."""
    _Helper.sessions += 1
    try:
        yield
    finally:
        _Helper.sessions -= 1
        if not _Helper.sessions and (process := _Helper.process):
            _Helper.process = None
            try:
                with waiting("Sending the last of it to the tracker") if shows_wait else contextlib.nullcontext():
                    process.communicate()
            finally:
                process.kill()


@contextlib.contextmanager
def tracked(folder: Path, config: Mapping[str, Any], tags: Mapping[str, str]) -> Iterator[None]:
    if not (sinks := [name for name in ("mlflow", "tensorboard") if config.get(name)]):
        yield
        return
    place = str(folder.absolute())
    with session():
        _Helper.send(folder=place, sinks=sinks, uri=tracking_uri(), tags=dict(tags))
        status = "FAILED"
        try:
            yield
            status = "FINISHED"
        except (Stopped, KeyboardInterrupt):
            status = "KILLED"
            raise
        finally:
            _Helper.send(folder=place, status=status)
