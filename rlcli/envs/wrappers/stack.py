"""Building an env with its wrapper stack, from the config's mapping of named entries."""

import contextlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import gymnasium
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper
from pydantic import TypeAdapter, ValidationError

from rlcli.base.credentials import reveal
from rlcli.base.errors import FAILURES, RunError, UsageError, explain, suggest
from rlcli.base.instantiate import instantiate, locate
from rlcli.base.schedule import Schedule
from rlcli.base.settings import checked_arguments
from rlcli.base.trees import Tree
from rlcli.envs.apis import Env, agents_of, kind_of, spaces_of
from rlcli.envs.batches.env import BatchedEnv
from rlcli.envs.batches.sizing import as_batch
from rlcli.envs.config import EnvConfig
from rlcli.envs.conventions import MASK_METHOD, allow_reset_without_options, with_method_masks
from rlcli.envs.guard import Guard
from rlcli.envs.leaves import brief
from rlcli.envs.make import make_base
from rlcli.envs.schedules import ScheduledArgument, schedules_in
from rlcli.envs.wrappers import actions, agents, atari, history, images, lambdas, observations, rewards, timing
from rlcli.envs.wrappers.base import Wrapper
from rlcli.envs.wrappers.batch_host import WrappedBatch
from rlcli.envs.wrappers.info_statistics import InfoStatistics
from rlcli.envs.wrappers.rewards import EpisodeStatistics

# By the name that a config gives each.
BUILT_IN: dict[str, type[Wrapper]] = {
    "resize": images.Resize,
    "crop": images.Crop,
    "color_reduction": images.ColorReduction,
    "dtype": observations.Dtype,
    "normalize_obs": observations.NormalizeObs,
    "reshape": observations.Reshape,
    "flatten": observations.Flatten,
    "mask_observation": observations.MaskObservation,
    "max_observation": history.MaxObservation,
    "delay_observations": history.DelayObservations,
    "frame_stack": history.FrameStack,
    "agent_indicator": agents.AgentIndicator,
    "pad_observations": agents.PadObservations,
    "clip_actions": actions.ClipActions,
    "rescale_action": actions.RescaleAction,
    "sticky_actions": actions.StickyActions,
    "action_noise": actions.ActionNoise,
    "pad_action_space": agents.PadActionSpace,
    "clip_reward": rewards.ClipReward,
    "scale_reward": rewards.ScaleReward,
    "drop_terminal_reward": rewards.DropTerminalReward,
    "time_limit": timing.TimeLimit,
    "frame_skip": timing.FrameSkip,
    "noop_reset": timing.NoopReset,
    "episodic_life": atari.EpisodicLife,
    "fire_reset": atari.FireReset,
    "black_death": agents.BlackDeath,
    "reward_lambda": lambdas.RewardLambda,
    "action_lambda": lambdas.ActionLambda,
    "observation_lambda": lambdas.ObservationLambda,
}
# Each takes steps of the env that the wrappers outside it don't see.
_HIDING_STEPS = "frame_skip", "noop_reset", "episodic_life", "fire_reset"


@dataclass(frozen=True)
class Layer:
    """One entry of `env.wrappers`."""

    name: str
    # A key of `BUILT_IN`, or a third party's import path.
    kind: str
    is_third_party: bool
    train_only: bool
    arguments: Tree

    @property
    def where(self) -> str:
        return f"env.wrappers.{self.name}"


def layers_of(entries: Mapping[str, Tree], training: bool) -> list[Layer]:
    """The stack in order of application."""
    order = list(entries)
    for name, entry in entries.items():
        anchor = entry.get("before")
        if anchor is not None:
            order.remove(name)
            if anchor not in order:
                raise UsageError(f"env.wrappers.{name}.before: the stack has no {anchor}.{suggest(anchor, order)}")
            order.insert(order.index(anchor), name)
    layers = [_layer(name, entries[name]) for name in order]
    return [layer for layer in layers if training or not layer.train_only]


def _layer(name: str, entry: Tree) -> Layer:
    """Tell the keys that are meant for the stack from the wrapper's own arguments."""
    arguments = dict(entry)
    arguments.pop("before", None)
    try:
        train_only = TypeAdapter(bool).validate_python(arguments.pop("train_only", False))
    except ValidationError:
        raise UsageError(f"env.wrappers.{name}.train_only should be true or false.") from None
    target = arguments.pop("_target_", None)
    if target:
        return Layer(name, target, is_third_party=True, train_only=train_only, arguments=arguments)
    kind = str(arguments.pop("type", name)).lower()
    if kind not in BUILT_IN:
        raise UsageError(f"env.wrappers.{name}: unknown wrapper {kind}.{suggest(kind, BUILT_IN)}")
    return Layer(name, kind, is_third_party=False, train_only=train_only, arguments=arguments)


@dataclass(frozen=True)
class Stage:
    """A layer, once it has been applied."""

    layer: Layer
    # The env with this layer outermost.
    env: Env
    # The objects that hold the layer's arguments. A transform has one for each agent.
    wrappers: Sequence[object]


class Stack:
    """One copy or batch: `base` is the env itself, and `env` is the outermost wrapper. Call it inside `guard`."""

    def __init__(self, config: EnvConfig, training: bool, render: bool = False) -> None:
        layers = layers_of(config.wrappers, training)
        self._config = config
        self.guard = Guard()
        self.base = make_base(config, render, self.guard)
        self.is_closed = False
        self.stages: list[Stage] = []
        self.statistics: dict[Hashable, EpisodeStatistics] = {}
        self.info_statistics: dict[Hashable, InfoStatistics] = {}
        self._scheduled: list[ScheduledArgument] = []
        self.env: Env = self.base
        try:
            with self.guard:
                self.env = self._wrap(self.base, layers)
        except SystemExit as error:
            self.close()
            raise RunError(f"Can't set up the env {config.id}. {explain(error)}") from error
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Close the env, once. If that fails, or exits, the work that was done with it still stands."""
        if self.is_closed:
            return
        self.is_closed = True
        with contextlib.suppress(*FAILURES), self.guard:
            self.env.close()
        # An env without a `close` of its own frees its port or device only as it is deleted.
        del self.env, self.base
        self.stages, self.statistics, self.info_statistics, self._scheduled = [], {}, {}, []

    @property
    def games_begun(self) -> int:
        """How many resets have reached the env itself. A wrapper may answer one without passing it on."""
        return next(iter(self.statistics.values())).resets

    def set_progress(self, progress: float) -> None:
        """Set each argument that follows a schedule."""
        for argument in self._scheduled:
            argument.set_progress(progress)

    def _wrap(self, base: Env, layers: list[Layer]) -> Env:
        env: Env
        if isinstance(base, BatchedEnv):
            # Its stepper adds up the rewards.
            env = WrappedBatch(base)
        else:
            statistics = EpisodeStatistics()
            env = self._with_masks(statistics.wrap(base))
            self.statistics = dict(zip(agents_of(base), statistics.instances(), strict=True))
        for place, layer in enumerate(layers, 1):
            if layer.kind in _HIDING_STEPS:
                env = self._with_info_statistics(env)
            schedules = schedules_in(layer.arguments, layer.where)
            if layer.is_third_party:
                stage = self._apply_third_party(env, layer, place, schedules)
            else:
                stage = self._apply_built_in(env, layer, place, schedules)
            self.stages.append(stage)
            # A wrapper with masks of its own, such as sb3-contrib's ActionMasker, overrules the env.
            has_own_masks = layer.is_third_party and MASK_METHOD in dir(stage.env)
            env = self._with_masks(stage.env) if has_own_masks else stage.env
        return self._with_info_statistics(env)

    def _with_info_statistics(self, env: Env) -> Env:
        """They go as far out as every step reaches, so as to see what wrappers add. A batch's stepper has its own."""
        if not self._config.info or self.info_statistics or isinstance(env, BatchedEnv | WrappedBatch):
            return env
        statistics = InfoStatistics(self._config.info)
        wrapped = statistics.wrap(env)
        self.info_statistics = dict(zip(agents_of(env), statistics.instances(), strict=True))
        return wrapped

    def _with_masks(self, env: Env) -> Env:
        return with_method_masks(env) if self._config.mask_method and isinstance(env, gymnasium.Env) else env

    def _apply_built_in(self, env: Env, layer: Layer, place: int, schedules: Mapping[str, Schedule]) -> Stage:
        arguments = _built_in_arguments(layer, schedules)
        try:
            wrapper = BUILT_IN[layer.kind](**arguments)
            wrapper.name = layer.name
            wrapper.finds_channels = self._config.channels_first
            wrapped = env.wrapped(wrapper) if isinstance(env, WrappedBatch) else wrapper.wrap(env)
        except ValueError as error:
            raise UsageError(f"{_describe_input(env, layer, place)}, but it {error}.") from error
        except Exception as error:
            raise UsageError(f"{_describe_input(env, layer, place)}, but failed. {explain(error)}") from error
        for key, schedule in schedules.items():
            for instance in wrapper.instances():
                self._scheduled.append(ScheduledArgument(instance, key, schedule, isinstance(arguments[key], int)))
        return Stage(layer, wrapped, wrapper.instances())

    def _apply_third_party(self, env: Env, layer: Layer, place: int, schedules: Mapping[str, Schedule]) -> Stage:
        where = f"{layer.where}._target_"
        arguments = layer.arguments | {key: schedule.start for key, schedule in schedules.items()}
        failure = f"{_describe_input(env, layer, place)}, but failed."
        if isinstance(env, WrappedBatch):
            _require_batch_takes(env, layer)
            wrapped = instantiate(layer.kind, arguments, env.raw, where=where, failure=failure)
            batch = as_batch(wrapped, self._config)
            if batch is None:
                raise UsageError(f"{failure} It made a {type(wrapped).__name__}, which is not a batched env.")
            outer = WrappedBatch(batch)
        else:
            outer = wrapped = instantiate(layer.kind, arguments, env, where=where, failure=failure)
            try:
                kind_of(wrapped)
            except UsageError as not_an_env:
                raise UsageError(f"{failure} {not_an_env}") from not_an_env
            allow_reset_without_options(wrapped)
        for key, schedule in schedules.items():
            if not hasattr(wrapped, key):
                raise UsageError(
                    f"{layer.where}.{key} can't follow a schedule: the wrapper has no attribute of that name."
                )
            self._scheduled.append(ScheduledArgument(wrapped, key, schedule, is_whole=False))
        return Stage(layer, outer, [wrapped])


def _require_batch_takes(batch: WrappedBatch, layer: Layer) -> None:
    """A third party's wrapper goes around the env itself, so no built-in one can be inside it."""
    target = locate(layer.kind, f"{layer.where}._target_")
    if isinstance(target, type) and issubclass(target, gymnasium.Wrapper | BaseWrapper | BaseParallelWrapper):
        raise UsageError(
            f"{layer.where}: {layer.kind} wraps one copy, so it can't work on a batched env. "
            "gymnasium.wrappers.vector has wrappers that can."
        )
    if any(batch.forms.values()):
        raise UsageError(
            f"{layer.where}: on a batched env, a third party's wrapper must come before the built-in ones."
        )


def _built_in_arguments(layer: Layer, schedules: Mapping[str, Schedule]) -> Tree:
    """The wrapper's checked arguments. A schedule must be valid at both ends, and is given at its larger one."""
    wrapper = BUILT_IN[layer.kind]
    # The check needs the real values, so any that were taken for credentials are read here.
    written = reveal(layer.arguments)
    smallest = {key: min(schedule.start, schedule.end) for key, schedule in schedules.items()}
    largest = {key: max(schedule.start, schedule.end) for key, schedule in schedules.items()}
    checked_arguments(wrapper, written | smallest, layer.where)
    arguments = checked_arguments(wrapper, written | largest, layer.where)
    for key in schedules:
        if key not in wrapper.schedulable:
            raise UsageError(f"{layer.where}.{key} can't follow a schedule, as it shapes what the agent sees.")
    return arguments


def _describe_input(env: Env, layer: Layer, place: int) -> str:
    """How a message opens when `layer` can't wrap `env`."""
    observation_space, action_space = spaces_of(env, agents_of(env)[0])
    return (
        f"{layer.where}, number {place} in the stack, got observations {brief(observation_space)} "
        f"and actions {brief(action_space)}"
    )
