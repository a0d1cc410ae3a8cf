"""The errors that users see, and the helpers that word them."""

import difflib
import linecache
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path

# How somebody else's code may fail. Its `sys.exit()` must not end a command as if all were well.
FAILURES = Exception, SystemExit


class RlcliError(Exception):
    """An error whose message is all that the user needs."""

    exit_code = 1

    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show in place of rlcli's own frames."""
        return [f"{type(self).__name__}: {self}"]


class UsageError(RlcliError):
    """Bad config or input, found before anything was written."""

    exit_code = 2


class RunError(RlcliError):
    """A failure while running."""


class Stopped(BaseException):
    """A signal ended the work. Like KeyboardInterrupt, it passes through code that handles failures."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message, signal_number)
        self.exit_code = 128 + signal_number

    def __str__(self) -> str:
        return str(self.args[0])

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def suggest(name: object, known: Iterable[object]) -> str:
    """The sentence that follows 'unknown NAME': the nearest names, or else all of a short list."""
    by_lower_case = {str(option).lower(): str(option) for option in known}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=3)
    if nearest:
        return f" Did you mean {' or '.join(by_lower_case[option] for option in nearest)}?"
    return f" Choose from: {', '.join(by_lower_case.values())}." if 0 < len(by_lower_case) <= 40 else ""


def is_users_file(filename: str) -> bool:
    libraries = [Path(sysconfig.get_path("stdlib")), Path(sysconfig.get_path("scripts")), Path(__file__).parents[1]]
    path = Path(filename)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    # A notebook's cell is on no disk, but Python has its lines.
    has_source = path.is_file() or bool(linecache.getlines(filename))
    return has_source and not installed and not any(path.is_relative_to(library) for library in libraries)


def explain(error: BaseException) -> str:
    """An exception's cause, followed by the frames of the user's own code and no others."""
    if isinstance(error, RlcliError):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users_file(frame.filename)]
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        cause = f"It called sys.exit({', '.join(map(repr, error.args))})."
    return "\n".join([cause, "".join(traceback.format_list(frames))]).rstrip()
