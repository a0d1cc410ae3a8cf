"""Building an env with its wrapper stack, from the config's mapping of named entries."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rlcli.base.credentials import reveal
from rlcli.base.errors import UsageError, explain, suggest
from rlcli.base.instantiate import locate_callable
from rlcli.base.schedule import Schedule
from rlcli.base.settings import checked_arguments
from rlcli.envs.config import EnvConfig
from rlcli.envs.make import kind_of, make_base
from rlcli.envs.spaces import brief
from rlcli.envs.wrappers import actions, lambdas, observations, rewards, timing
from rlcli.envs.wrappers.transform import Wrapper, agents_of, spaces_of

BUILT_IN: dict[str, type[Wrapper]] = {
    re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(): wrapper
    for module in (observations, actions, rewards, timing, lambdas)
    for name, wrapper in vars(module).items()
    if isinstance(wrapper, type)
    and issubclass(wrapper, Wrapper)
    and wrapper.__module__ == module.__name__
    and not name.startswith("_")
    and wrapper not in (observations.View, rewards.Tally)
}


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    is_third_party: bool
    train_only: bool
    arguments: dict[str, Any]


def layers_of(entries: Mapping[str, Mapping[str, Any]], training: bool) -> list[Layer]:
    """The stack in order of application."""
    order = list(entries)
    for name, entry in entries.items():
        if (anchor := entry.get("before")) is not None:
            order.remove(name)
            if anchor not in order:
                raise UsageError(f"env.wrappers.{name}.before: the stack has no {anchor}.{suggest(anchor, order)}")
            order.insert(order.index(anchor), name)
    layers = [_layer(name, dict(entries[name])) for name in order]
    return [layer for layer in layers if training or not layer.train_only]


def _layer(name: str, arguments: dict[str, Any]) -> Layer:
    arguments.pop("before", None)
    try:
        train_only = TypeAdapter(bool).validate_python(arguments.pop("train_only", False))
    except ValidationError:
        raise UsageError(f"env.wrappers.{name}.train_only should be true or false.") from None
    if target := arguments.pop("_target_", None):
        return Layer(name, target, True, train_only, arguments)
    kind = str(arguments.pop("type", name)).lower()
    if kind not in BUILT_IN:
        raise UsageError(f"env.wrappers.{name}: unknown wrapper {kind}.{suggest(kind, BUILT_IN)}")
    return Layer(name, kind, False, train_only, arguments)


class Stack:
    """One copy of the env: `env` is the outermost wrapper, and `tallies` hold each agent's raw score."""

    def __init__(self, config: EnvConfig, training: bool, render: bool = False) -> None:
        self.layers = layers_of(reveal(config.wrappers), training)
        self.base = self.env = make_base(config, render)
        # The env before the first layer, and after each.
        self.stages = [self.base]
        self._knobs: list[Callable[[float], None]] = []
        if kind_of(self.base) == "vector":
            if self.layers:
                raise UsageError("env.wrappers can't wrap a ready-made VectorEnv. Wrap it in its factory instead.")
            return
        self.env = rewards.Tally().wrap(self.base)
        self.tallies: dict[Any, rewards.Tally] = self.env.transforms
        for place, layer in enumerate(self.layers, 1):
            self.env = self._apply(layer, place)
            self.stages.append(self.env)

    def set_progress(self, progress: float) -> None:
        for turn in self._knobs:
            turn(progress)

    def _apply(self, layer: Layer, place: int) -> Any:
        where = f"env.wrappers.{layer.name}"
        schedules = _schedules(layer.arguments, where)
        maker: Any = locate_callable(layer.kind, f"{where}._target_") if layer.is_third_party else BUILT_IN[layer.kind]
        arguments, whole = (layer.arguments, set()) if layer.is_third_party else _checked(maker, layer, schedules)
        try:
            if layer.is_third_party:
                env = maker(self.env, **arguments | {key: value.start for key, value in schedules.items()})
                owners = [env]
                kind_of(env)
            else:
                wrapper = maker(**arguments)
                wrapper.name = layer.name
                env = wrapper.wrap(self.env)
                owners = list(vars(env).get("transforms", {"": wrapper}).values())
        except Exception as error:
            worded = isinstance(error, ValueError) and not layer.is_third_party
            observation_space, action_space = spaces_of(self.env, agents_of(self.env)[0])
            raise UsageError(
                f"{where}, number {place} in the stack, got observations {brief(observation_space)} and actions "
                f"{brief(action_space)}, but " + (f"it {error}." if worded else f"failed. {explain(error)}")
            ) from error
        for key, schedule in schedules.items():
            if not hasattr(owners[0], key):
                raise UsageError(f"{where}.{key} can't follow a schedule: the wrapper has no attribute of that name.")
            self._knobs += [_knob(owner, key, schedule, round if key in whole else float) for owner in owners]
        return env


def _schedules(arguments: Mapping[str, Any], where: str) -> dict[str, Schedule]:
    schedules = {}
    for key, value in arguments.items():
        try:
            if Schedule.is_written(value):
                schedules[key] = Schedule.parse(value)
        except ValueError as error:
            raise UsageError(f"{where}.{key}={value!r}: {error}.") from None
    return schedules


def _checked(wrapper: Any, layer: Layer, schedules: dict[str, Schedule]) -> tuple[dict[str, Any], set[str]]:
    """The wrapper's arguments, with each schedule at its larger end, and the names of those that are whole."""
    where = f"env.wrappers.{layer.name}"
    for end in (min, max):
        ends = {key: end(schedule.start, schedule.end) for key, schedule in schedules.items()}
        arguments = checked_arguments(wrapper, layer.arguments | ends, where)
    if fixed := set(schedules) - set(wrapper.schedulable):
        raise UsageError(f"{where}.{fixed.pop()} can't follow a schedule, as it shapes what the agent sees.")
    return arguments, {key for key in schedules if isinstance(arguments[key], int)}


def _knob(owner: Any, key: str, schedule: Schedule, convert: Callable[[float], Any]) -> Callable[[float], None]:
    return lambda progress: setattr(owner, key, convert(schedule.at(progress)))


def options_at(options: Mapping[str, Any], progress: float, where: str = "env.reset_options") -> dict[str, Any] | None:
    """Reset options with their schedules read at `progress`."""
    nested = {
        key: options_at(value, progress, f"{where}.{key}")
        for key, value in options.items()
        if isinstance(value, Mapping) and value
    }
    return {**reveal(options), **nested, **{k: v.at(progress) for k, v in _schedules(options, where).items()}} or None
