"""The type that a constructor wants for an argument, as its signature shows it."""

import contextlib
import inspect
import typing
from collections.abc import Callable
from typing import NamedTuple

from rlcli.base.instantiate import locate_callable, locate_module
from rlcli.base.trees import Tree, merge, select
from rlcli.config.reading import KeyPath

_SCALARS = bool, int, float, str


class Wanted(NamedTuple):
    # The types of scalar that it takes, as far as is known.
    types: frozenset[type] = frozenset()
    default: object = None


def wanted_by_constructor(tree: Tree, keys: KeyPath) -> Wanted:
    """This imports the code that takes the argument. If that fails, the run will say why."""
    with contextlib.suppress(Exception):
        if found := _constructor(tree, [key for key in keys if isinstance(key, str)]):
            return _wanted(*found)
    return Wanted()


def wanted_like(default: object) -> Wanted:
    """What a default shows. A list stands for its items."""
    if isinstance(default, list | tuple) and default:
        return wanted_like(default[0])
    return Wanted(frozenset({type(default)} & set(_SCALARS)), default)


def _constructor(tree: Tree, keys: list[str]) -> tuple[Callable[..., object], str] | None:
    """The function or class that takes the argument at `keys`, and the argument's name."""
    if keys[:2] == ["eval", "env"]:
        return _constructor(tree | {"env": merge(tree["env"], tree["eval"]["env"], "env")}, keys[1:])
    *section, name = keys
    entry = select(tree, ".".join(section))
    if section == ["env", "kwargs"]:
        return _env_constructor(tree["env"]["id"]), name
    if "_target_" in entry:
        return locate_callable(entry["_target_"], "_target_"), name
    kind = str(entry.get("type", section[-1])).lower()
    if section[:-1] == ["env", "wrappers"]:
        from rlcli.envs.wrappers.stack import BUILT_IN as WRAPPERS

        return WRAPPERS[kind], name
    if section[:-1] == ["callbacks"]:
        from rlcli.run.callbacks import BUILT_IN as CALLBACKS

        return CALLBACKS[kind], name
    return None


def _env_constructor(env_id: str) -> Callable[..., object]:
    import gymnasium
    from gymnasium.envs.registration import load_env_creator

    module_name, _, name = env_id.rpartition(":")
    if module_name and callable(found := getattr(locate_module(env_id, "env.id"), name, None)):
        return found
    entry_point = gymnasium.spec(name).entry_point
    return entry_point if callable(entry_point) else load_env_creator(str(entry_point))


def _wanted(constructor: Callable[..., object], name: str) -> Wanted:
    # A subclass may hand its arguments on, as **kwargs.
    for candidate in getattr(constructor, "__mro__", [constructor]):
        if parameter := inspect.signature(candidate).parameters.get(name):
            by_default = wanted_like(parameter.default)
            return Wanted(_scalars_in(parameter.annotation) or by_default.types, by_default.default)
    return Wanted()


def _scalars_in(annotation: object) -> frozenset[type]:
    """Those that a type such as `list[str] | None` names. It may be written as text."""
    if isinstance(annotation, str):
        names = annotation.replace("[", " ").replace("]", " ").replace("|", " ").replace(",", " ").split()
        return frozenset(scalar for scalar in _SCALARS if scalar.__name__ in names)
    if isinstance(annotation, type) and annotation in _SCALARS:
        return frozenset({annotation})
    parts = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return frozenset(type(part) for part in parts)
    return frozenset().union(*map(_scalars_in, parts))
