"""Calling an env's code, which may exit, or change the process that it shares with the run."""

import contextlib
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Literal, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from rlcli.base.errors import RunError, explain, is_users_file
from rlcli.base.signals import REQUEUE
from rlcli.envs.misfits import Misfit

# An env sets itself up as it is made, first reset or first stepped. Guarding every later step would cost as much as
# a cheap env's step does, so that is done only for an env that has changed something by then.
_CALLS_ALWAYS_GUARDED = 8


class _Setting(NamedTuple):
    read: Callable[[], object]
    write: Callable[..., object]
    # Whether the env gets its own value back whenever it runs, as its code may rely on it.
    is_lent: bool

    def restore(self, value: object) -> None:
        # A handler that was set outside Python reads as None, and can't be put back.
        if value is not None and self.read() != value:
            self.write(value)


def _working_folder() -> str | None:
    try:
        return os.getcwd()
    except FileNotFoundError:
        # An env that works in a temporary folder removes it as it closes.
        return None


def _settings() -> dict[str, _Setting]:
    settings = {
        "folder": _Setting(_working_folder, os.chdir, is_lent=True),
        "numpy errors": _Setting(np.geterr, lambda errors: np.seterr(**errors), is_lent=True),
    }
    # Only the main thread can set a handler. Other signals, such as an alarm, are the env's to use.
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM, *REQUEUE):
            read, write = partial(signal.getsignal, number), partial(signal.signal, number)
            settings[f"signal {number}"] = _Setting(read, write, is_lent=False)
    if torch := sys.modules.get("torch"):
        settings["threads"] = _Setting(torch.get_num_threads, torch.set_num_threads, is_lent=False)
        settings["dtype"] = _Setting(torch.get_default_dtype, torch.set_default_dtype, is_lent=True)
        settings["gradients"] = _Setting(torch.is_grad_enabled, torch.set_grad_enabled, is_lent=False)
    return settings


@contextlib.contextmanager
def settings_restored() -> Iterator[None]:
    """On the way out, the settings that an env may change are as they were."""
    before = [(setting, setting.read()) for setting in _settings().values()]
    try:
        yield
    finally:
        for setting, value in before:
            setting.restore(value)


# A module is imported once, so what that changed is kept for the later copies of its env.
_CHANGED_BY_IMPORT: WeakKeyDictionary[ModuleType, dict[str, object]] = WeakKeyDictionary()


class Guard:
    """A context for calls into one env. On the way out, it puts back the settings of the process that were changed."""

    def __init__(self) -> None:
        # Whether the next step should be guarded. Rarer calls always are.
        self.is_needed = True
        self._calls = 0
        # What the env has set, by the setting's name.
        self._changes: dict[str, object] = {}

    def __enter__(self) -> Self:
        self._settings = _settings()
        self._outside = {name: setting.read() for name, setting in self._settings.items()}
        for name, value in self._changes.items():
            if name in self._settings and self._settings[name].is_lent:
                with contextlib.suppress(FileNotFoundError):
                    self._settings[name].restore(value)
        # An env that parses the command line would find rlcli's words there, and exit.
        self._argv, sys.argv = sys.argv, sys.argv[:1]
        return self

    def __exit__(self, *error: object) -> Literal[False]:
        sys.argv = self._argv
        for name, setting in self._settings.items():
            inside, outside = setting.read(), self._outside[name]
            if inside != outside or name in self._changes:
                self._changes[name] = inside
                setting.restore(outside)
        self._calls += 1
        self.is_needed = bool(self._changes) or self._calls < _CALLS_ALWAYS_GUARDED
        return False

    def note_import(self, module: ModuleType) -> None:
        """Call this once the env's module has been imported inside this guard, whether or not for the first time."""
        self._changes = _CHANGED_BY_IMPORT.setdefault(module, dict(self._changes)) | self._changes


def failure(who: str, error: BaseException, when: str = "") -> RunError:
    """The error to raise for one from an env's code. `who` is its subject, such as "copy 2 of the env"."""
    if isinstance(error, Misfit):
        return RunError(f"{who} broke its space{when}. {error}")
    return RunError(f"{who} failed{when}. {_wrong_api(error) or explain(error)}{_int_action(error)}")


def _int_action(error: BaseException) -> str:
    """Stable-Baselines3 gives a Discrete action as a NumPy integer, and an env may use its methods."""
    if isinstance(error, AttributeError) and type(error.obj) is int and hasattr(np.int64, error.name or ""):
        return "\nA Discrete action is a Python int. For NumPy's, add env.wrappers.action_lambda.function=numpy:int64"
    return ""


def _wrong_api(error: BaseException) -> str | None:
    """What it means when a library, and not the env's own code, can't unpack what the env has returned."""
    frames = traceback.extract_tb(error.__traceback__)
    if (
        not isinstance(error, ValueError | TypeError)
        or "unpack" not in str(error)
        or is_users_file(frames[-1].filename)
    ):
        return None
    line = frames[-1].line or ""
    if ".step(" in line or "expected 5" in str(error):
        return (
            "Its step must return five values, (observation, reward, terminated, truncated, info), where the old gym "
            f"API had four: {error}. Shimmy converts envs on that API."
        )
    return f"Its reset must return (observation, info): {error}." if ".reset(" in line else None
