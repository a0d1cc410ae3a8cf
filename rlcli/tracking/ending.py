"""`ending.json`, which says how a run or a study ended if it didn't finish. It is gone once that has finished."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypedDict

from rlcli.base import signals
from rlcli.base.credentials import redact
from rlcli.base.errors import UsageError, explain
from rlcli.base.files import read_json, write_json

ENDING = "ending.json"


class Ending(TypedDict, total=False):
    # It stays `started` while the run trains, and if the process is killed outright.
    state: Literal["started", "stopped", "failed"]
    error: str
    # Whether it had finished once, and was being trained further.
    had_finished: bool


def read_ending(folder: Path) -> Ending:
    """Empty for a run that has finished, and for any run of the first release."""
    try:
        return read_json(folder / ENDING)
    except UsageError:
        return {}


def drop_result(folder: Path) -> None:
    """A run that is trained further has no result until it ends again."""
    if (folder / "result.json").exists():
        _write(folder / ENDING, {"state": "started", "had_finished": True})
        (folder / "result.json").unlink()


@contextlib.contextmanager
def noting_the_end(folder: Path) -> Iterator[None]:
    # Absolute, in case an env moves the working folder.
    path = folder.absolute() / ENDING
    _write(path, {"state": "started"})
    try:
        yield
    except BaseException as error:
        # Ctrl-C may end an env's own process first, and a full disk is no fault of the run.
        if not isinstance(error, Exception) or isinstance(error, OSError) or signals.pending():
            _write(path, {"state": "stopped"})
        else:
            _write(path, {"state": "failed", "error": redact(explain(error)).partition("\n")[0]})
        raise
    with contextlib.suppress(OSError):
        path.unlink()


def _write(path: Path, ending: Ending) -> None:
    if read_ending(path.parent).get("had_finished"):
        ending["had_finished"] = True
    # This must not hide the error that it records.
    with contextlib.suppress(OSError):
        write_json(path, ending)
