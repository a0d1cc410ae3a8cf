"""From a function's arguments to a command's config."""

import re
from collections.abc import Mapping

from rlcli.base.errors import UsageError
from rlcli.base.instantiate import name_of
from rlcli.base.machine import prepare_process
from rlcli.base.trees import STACKS, Tree, flatten, is_under
from rlcli.config import overrides as grammar
from rlcli.config.compose import Composer
from rlcli.config.groups import RUN_COMMANDS
from rlcli.run.callbacks import Callback

# What is under these keys reaches the env as it is written, so a name would stay text.
_ENV_ARGUMENTS = "env.kwargs", "env.reset_options"


def as_ref(run: object) -> object:
    """What `train`, `tune` or `load` returned stands for its folder."""
    folder = run.get("folder") if isinstance(run, Mapping) else getattr(run, "folder", None)
    if folder is None and isinstance(run, Mapping):
        raise UsageError("This dict has no folder, so it names no run. Pass a REF, or what rlcli.train returned.")
    return run if folder is None or callable(run) else str(folder)


def composed(command: str, overrides: tuple[str, ...], keys: dict[str, object]) -> Tree:
    prepare_process()
    return Composer(command)(words_for(command, overrides, keys))


def words_for(command: str, overrides: tuple[str, ...], keys: dict[str, object]) -> list[str]:
    """The command line that says the same. Each class, function or callback among `keys` becomes its name."""
    for word in overrides:
        if not isinstance(word, str):
            raise UsageError(
                f'An argument without a keyword is text, such as "algo=ppo". For {word!r}, add one: env=...'
            )
    if "run" in keys:
        keys = keys | {"run": as_ref(keys["run"])}
    leaves = flatten(keys)
    chooses_env = "env" in leaves or any(word.startswith("env=") for word in overrides)
    if command in RUN_COMMANDS and callable(leaves.get("env.id")) and not chooses_env:
        # Otherwise it would run under the default env's name, and with that env's preset.
        leaves = {"env": leaves.pop("env.id")} | leaves
    if isinstance(callbacks := leaves.get("callbacks"), list | tuple) or _is_code(callbacks):
        del leaves["callbacks"]
        leaves |= _listed_callbacks(list(callbacks) if isinstance(callbacks, list | tuple) else [callbacks])
    return [*overrides, *grammar.words({key: _as_written(value, key) for key, value in leaves.items()})]


def _is_code(value: object) -> bool:
    return callable(value) or isinstance(value, Callback)


def _listed_callbacks(items: list[object]) -> Tree:
    """Text chooses a file of the group. Anything else is an entry, which is named after its class."""
    files = [item for item in items if isinstance(item, str)]
    leaves: Tree = {"callbacks": files} if files or not items else {}
    for item in items:
        if isinstance(item, str):
            continue
        kind = item if isinstance(item, type) else type(item)
        if not issubclass(kind, Callback):
            raise UsageError(f"callbacks: {item!r} should be an rlcli.Callback, or a subclass of it.")
        stem = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()
        stem = re.sub(r"\W", "", stem, flags=re.ASCII).strip("_") or "callback"
        key, count = f"callbacks.{stem}", 1
        while key in leaves:
            count += 1
            key = f"callbacks.{stem}_{count}"
        leaves[key] = item
    return leaves


def _as_written(value: object, key: str) -> object:
    if isinstance(value, Mapping):
        return {name: _as_written(part, f"{key}.{name}") for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_as_written(part, key) for part in value]
    # `eval.env` has the keys of `env`.
    place = key.removeprefix("eval.")
    _refuse_unwritable(value, key, place)
    if not _is_code(value):
        return value
    is_entry = place.rpartition(".")[0] in STACKS or place == "net.encoder"
    return {"_target_": name_of(value)} if is_entry else name_of(value)


def _refuse_unwritable(value: object, key: str, place: str) -> None:
    kind = type(value).__name__
    if place in ("env", "env.id") and hasattr(value, "step") and not isinstance(value, type):
        raise UsageError(
            f"{key} is one {kind} object, but a run makes copies of its env. "
            "Pass the class, or a function that makes one: env=MyEnv, or env=lambda: MyEnv(size=5)."
        )
    is_array = bool(getattr(value, "shape", None))
    has_no_text = type(value).__repr__ is object.__repr__ and type(value).__str__ is object.__str__
    if is_under(place, _ENV_ARGUMENTS) and (_is_code(value) or is_array or has_no_text):
        raise UsageError(
            f"{key} is stored as text, which a {kind} can't be. "
            f"Bind it to the env instead: env=functools.partial(MyEnv, {key.rpartition('.')[2]}=...)."
        )
    if key == "algo" and callable(value):
        raise UsageError(
            'algo names a file of settings. To run your class with them, add algo={"_target_": MyAlgorithm}.'
        )
