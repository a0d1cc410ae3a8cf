"""The run's end of tracking. A helper process reads the run's folder, so no sink is ever on the hot path."""

import contextlib
import json
import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from rlcli.base.console import waiting
from rlcli.base.errors import Stopped
from rlcli.base.machine import start_helper
from rlcli.tracking.ending import noting_the_end
from rlcli.tracking.provenance import origin
from rlcli.tracking.store import tracking_uri


class _TrackingProcess:
    """Started on first use, and shared by all the runs inside the outermost `session`."""

    def __init__(self) -> None:
        self.open_sessions = 0
        self._process: subprocess.Popen[bytes] | None = None
        self._has_a_run = False

    def send(self, event: Literal["expect", "begin", "end"], **details: object) -> None:
        """As one line of JSON, which `helper.py` reads."""
        if self._process is None:
            self._process = start_helper("rlcli.tracking.helper", stdin=subprocess.PIPE, stdout=2)
        self._has_a_run |= event == "begin"
        pipe = self._process.stdin
        assert pipe is not None
        # A helper that died has said why, and training goes on without it.
        with contextlib.suppress(OSError):
            pipe.write(json.dumps({"event": event, **details}).encode() + b"\n")
            pipe.flush()

    def finish(self, shows_wait: bool) -> None:
        """Close the pipe, and wait until the process has sent everything."""
        process = self._process
        if process is None:
            return
        has_a_run, self._has_a_run, self._process = self._has_a_run, False, None
        if not has_a_run:
            # The run was refused, and its error mustn't wait for MLflow to load.
            process.kill()
            process.communicate()
            return
        try:
            with waiting("Sending the last of it to the tracker") if shows_wait else contextlib.nullcontext():
                process.communicate()
        finally:
            process.kill()


_helper = _TrackingProcess()


@contextlib.contextmanager
def session(shows_wait: bool = False) -> Iterator[None]:
    """On leaving the outermost one, wait until all that its runs wrote has been sent."""
    _helper.open_sessions += 1
    try:
        yield
    finally:
        _helper.open_sessions -= 1
        if _helper.open_sessions == 0:
            _helper.finish(shows_wait)


@contextlib.contextmanager
def expecting(config: object) -> Iterator[None]:
    """A session whose process starts at once, so that it gets ready while torch loads and not while a run trains.

    `config` is the `tracking` section, which need not have been validated yet.
    """
    with session():
        if isinstance(config, Mapping) and (sinks := _sinks_of(config)):
            _helper.send("expect", sinks=sinks, uri=tracking_uri())
        yield


@contextlib.contextmanager
def tracked(folder: Path, config: Mapping[str, object], tags: Mapping[str, str]) -> Iterator[None]:
    """Have the sinks that `config` turns on follow `folder`, and tell them at the end how its run ended."""
    sinks = _sinks_of(config)
    if not sinks:
        with noting_the_end(folder):
            yield
        return
    place = str(folder.absolute())
    with session():
        noted = origin(tags, bool(config.get("git_diff")))
        _helper.send("begin", folder=place, sinks=sinks, uri=tracking_uri(), origin=noted, environment=dict(os.environ))
        status = "FAILED"
        try:
            with noting_the_end(folder):
                yield
            status = "FINISHED"
        except (Stopped, KeyboardInterrupt):
            status = "KILLED"
            raise
        finally:
            _helper.send("end", folder=place, status=status, time=time.time())


def _sinks_of(config: Mapping[str, object]) -> list[str]:
    return [name for name in ("mlflow", "tensorboard") if config.get(name)]
