"""Names for code that can't be imported, such as a lambda or a notebook's class, so that a config can hold it as text.

A name is `in_memory:NAME_FINGERPRINT`. Other code has another name, and so makes another task. The same definition
has the same name in a new process, which is how a run is given its env again.
"""

import contextlib
import functools
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import CellType, FunctionType

from rlcli.base.errors import UsageError, explain
from rlcli.base.fingerprint import fingerprint, globals_read
from rlcli.base.trees import flatten, is_under

MODULE = "in_memory"
_NAME = re.compile(rf"{MODULE}:(\w+)_[0-9a-f]{{8}}")
# Tells helper processes the private folder in which they find copies of the objects.
_FOLDER = "RLCLI_IN_MEMORY"


@dataclass
class _Held:
    value: object
    # As the last command left it. Code may count its own calls, and only a change between commands is the user's.
    fingerprint: str
    # For a function: a copy whose variables stay as they were then, since a loop or a later cell may set them anew.
    as_left: object = None
    # Whether it changes as it runs. Other code may then do the same to it, as a second lambda of one class would.
    changes_itself: bool = False


@dataclass
class _Command:
    """What lasts until the outermost command ends."""

    depth: int = 0
    # The callbacks that were passed to it, and the names that it has looked up.
    given: dict[str, object] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)
    # The objects that change as they run, and were unchanged when it first looked one up.
    watched: set[str] = field(default_factory=set)
    folder: tempfile.TemporaryDirectory[str] | None = None


_held: dict[str, _Held] = {}
_callbacks_of: dict[Path, dict[str, _Held]] = {}
_command = _Command()


def is_name(text: object) -> bool:
    return isinstance(text, str) and _NAME.fullmatch(text) is not None


def names_in(config: Mapping[str, object]) -> dict[str, str]:
    """By dotted key, without the keys that only repeat a name as a label."""
    names = {key: text for key, text in flatten(config).items() if is_name(text)}
    return {key: name for key, name in names.items() if not is_under(key, ("overrides", "env.name"))}


def own_name(name: str) -> str:
    """`MyEnv`, of `in_memory:MyEnv_0123abcd`."""
    return name.partition(":")[2].rpartition("_")[0]


def is_held(name: str) -> bool:
    return name in _held


def hold(value: object) -> str:
    """Keep `value` for as long as this process lives, and return its name."""
    label, mark = _label(value), fingerprint(value)
    alike = (name for name, held in _held.items() if held.fingerprint == mark and own_name(name) == label)
    name = next(alike, f"{MODULE}:{label}_{mark}")
    # A callback gathers state of its own, so two that are equal now can't stand in for each other.
    while not callable(value) and _command.given.setdefault(name, value) is not value:
        name = f"{MODULE}:{label}_{fingerprint(name)}"
    _held[name] = _Held(value, mark, changes_itself=name in _held and _held[name].changes_itself)
    return name


def note_callbacks(folder: Path) -> None:
    """The callbacks that this command has used are those of the run in `folder`."""
    used = {name: _held[name] for name in _command.used}
    _callbacks_of[folder.resolve()] = {name: held for name, held in used.items() if not callable(held.value)}


def recall_callbacks(folder: Path) -> None:
    """A later run may have had another callback of the same name. One that was passed just now still wins."""
    for name, held in _callbacks_of.get(folder.resolve(), {}).items():
        if name not in _command.given:
            _held[name] = held


def _label(value: object) -> str:
    while isinstance(value, functools.partial):
        value = value.func
    name = str(getattr(value, "__name__", type(value).__name__))
    # Hydra's grammar takes no other letters.
    return re.sub(r"\W|^\d+", "", name, flags=re.ASCII) or "object"


def find(name: str, where: str) -> object:
    """The object of that name. `where` is the key that holds the name, for messages."""
    if name not in _held and _FOLDER in os.environ:
        return _copy_from_parent(Path(os.environ[_FOLDER]), name, where)
    if not _command.used:
        restless = [other for other, held in _held.items() if held.changes_itself]
        _command.watched = set(filter(_is_unchanged, restless))
    if name not in _command.used:
        if not _is_unchanged(name):
            # The cell or the script that defines it may have run again.
            namesake = getattr(sys.modules.get("__main__"), own_name(name), None)
            if not (callable(namesake) and hold(namesake) == name):
                raise UsageError(_why_missing(name, where))
        _command.used.add(name)
    return _held[name].value


def _is_unchanged(name: str) -> bool:
    held = _held.get(name)
    if held is None:
        return False
    if not callable(held.value) or fingerprint(held.value) == held.fingerprint:
        return True
    if held.as_left is not None and fingerprint(held.as_left) == held.fingerprint:
        held.value = held.as_left
        return True
    return False


def _why_missing(name: str, where: str) -> str:
    label = own_name(name)
    if name in _held:
        problem = f"{where}: {label} has changed since the run used it, in its code or in a value that it reads."
    else:
        problem = f"{where}: {label} existed only in the Python process that made this run, and a run stores no code."
    if where.startswith("callbacks."):
        key = _argument(where)
        entry = f'{{"{key.partition(".")[2]}": ...}}'
        return f"{problem}\nPass it again with rlcli.resume(run, callbacks={entry}), or go on without it: {key}=null"
    if where != "env.id":
        return f"{problem}\nIn Python, define it as it was, and pass it again under the same key."
    env = "make_env" if label == "lambda" else label
    if name in _held:
        return f'{problem}\nPut that back, or take it as it is now by adding env={{"id": {env}}} to the call.'
    return (
        f"{problem}\nIn Python, define it as it was and pass it: rlcli.resume(run, env={env}) or "
        f"rlcli.evaluate(run, env={env}).\nFor a command, put it in a module and add env.id=MODULE:{env}"
    )


def caveat(names: Mapping[str, str], purpose: str) -> str:
    """What to say as work begins that needs these objects, which are given by key."""
    listed = ", ".join(f"{own_name(name)} ({_argument(key)})" for key, name in names.items())
    pronoun = "it" if len(names) == 1 else "them"
    return f"only this process has {listed}. To {purpose} in another, pass {pronoun} again from Python."


def refuse_on_other_hosts(config: Mapping[str, object]) -> None:
    for key, name in names_in(config).items():
        raise UsageError(
            f"{_argument(key)}: only this process has {own_name(name)}, so a cluster can't run it. "
            "Put it in a module in the working folder, and import it from there."
        )


def _argument(key: str) -> str:
    return "env" if key == "env.id" else key.removesuffix("._target_")


def for_helpers() -> dict[str, str]:
    """The environment in which a helper process finds copies of what this command has used so far."""
    names = [name for name in _command.used if callable(_held[name].value)]
    if not names:
        return {}
    _command.folder = _command.folder or tempfile.TemporaryDirectory(prefix="rlcli-", ignore_cleanup_errors=True)
    for name in names:
        path = Path(_command.folder.name, name.partition(":")[2])
        if not path.exists():
            # Most helpers don't need it. One that does says why it has none.
            pickled = _pickled(name)
            path.write_bytes(pickled if isinstance(pickled, bytes) else pickle.dumps(pickled))
    return {_FOLDER: _command.folder.name}


def _pickled(name: str) -> bytes | str:
    """Or else why that can't be done. Loading it in this process would put the copy's methods on the user's class."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(_held[name].value))
    except Exception as error:
        return explain(error)


def require_copies(config: Mapping[str, object]) -> None:
    """Refuse now what a helper would refuse later."""
    for key, name in names_in(config).items():
        if not callable(find(name, key)):
            raise UsageError(
                f"{_argument(key)} is one object, but each run of a study needs its own, in another "
                'process. Pass the class, as in callbacks={"NAME": {"_target_": MyCallback, "ARGUMENT": 1}}.'
            )
        if isinstance(reason := _pickled(name), str):
            raise _cant_copy(name, key, reason)


def _cant_copy(name: str, where: str, reason: str) -> UsageError:
    return UsageError(
        f"{where}: {own_name(name)} can't be copied to a worker process. {reason}\n"
        "Put it in a module that can be imported, or have it open what it needs as it is made."
    )


@functools.cache
def _copy_from_parent(folder: Path, name: str, where: str) -> object:
    """The pickle is one that rlcli has just written, in a folder that only this user can open."""
    try:
        copy = pickle.loads((folder / name.partition(":")[2]).read_bytes())
    except Exception as error:
        copy = explain(error)
    if isinstance(copy, str):
        raise _cant_copy(name, where, copy)
    return copy


@contextlib.contextmanager
def command() -> Iterator[None]:
    """The scope of one command. On the way out, the helpers' copies go, and each object is noted as it is left."""
    _command.depth += 1
    try:
        yield
    finally:
        _command.depth -= 1
        if _command.depth == 0:
            names, folder = _command.used | _command.watched, _command.folder
            _command.given, _command.used, _command.watched, _command.folder = {}, set(), set(), None
            if folder:
                folder.cleanup()
                _copy_from_parent.cache_clear()
            for name in names:
                _note_as_left(_held[name])


def _note_as_left(held: _Held) -> None:
    before, held.fingerprint = held.fingerprint, fingerprint(held.value)
    held.changes_itself |= callable(held.value) and held.fingerprint != before
    held.as_left = _with_variables_fixed(held.value)


def _with_variables_fixed(function: object) -> FunctionType | None:
    if not isinstance(function, FunctionType):
        return None
    cells = tuple(cell if cell == CellType() else CellType(cell.cell_contents) for cell in function.__closure__ or ())
    variables = {"__name__": function.__module__, **globals_read(function)}
    copy = FunctionType(function.__code__, variables, function.__name__, function.__defaults__, cells or None)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy
