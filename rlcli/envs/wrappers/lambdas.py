"""Wrappers that call a user's function, named by import path."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from rlcli.base.console import note_once
from rlcli.base.instantiate import instantiate, locate, locate_callable
from rlcli.envs.apis import Batch, kind_of
from rlcli.envs.batches.values import as_array, map_leaves
from rlcli.envs.wrappers.boxes import box
from rlcli.envs.wrappers.transform import AgentSpaces, Transform


@dataclass
class _Lambda(Transform):
    function: str
    # Whether a batched env's copies all go to `function` in one call.
    vectorized: bool = field(default=False, kw_only=True)

    def setup(self, own: AgentSpaces) -> None:
        self._function = locate_callable(self.function, "function")
        self.vectorized = isinstance(own.env, Batch) and (self.vectorized or isinstance(self._function, np.ufunc))
        if isinstance(own.env, Batch) and not self.vectorized:
            note_once(f"{self.function} is called for each copy. If it takes a whole batch, give it vectorized=true.")

    def call(self, value: object) -> Any:
        return self._function(value)


def _named_space(path: str, incoming: spaces.Space) -> spaces.Space:
    """`path` names a space, or a function from the incoming space to the new one."""
    found = locate(path, "space")
    if isinstance(found, spaces.Space):
        return found
    return instantiate(path, {}, incoming, where="space", failure=f"Can't make the space {path}.")


@dataclass
class RewardLambda(_Lambda):
    """Replace each reward by `function(reward)`."""

    def reward(self, reward: float, terminated: bool) -> float:
        return float(self._function(reward))


@dataclass
class ActionLambda(_Lambda):
    """Send `function(action)` to the env. `space` is what the agent chooses from, if that differs."""

    space: str | None = None

    def setup(self, own: AgentSpaces) -> None:
        super().setup(own)
        if self.space:
            own.action_space = _named_space(self.space, own.action_space)

    def action(self, action: object) -> object:
        return self._function(action)


@dataclass
class ObservationLambda(_Lambda):
    """Show `function(observation)`. Without `space`, the new space is read off the first observation."""

    space: str | None = None

    def setup(self, own: AgentSpaces) -> None:
        super().setup(own)
        if self.space:
            own.observation_space = _named_space(self.space, own.observation_space)
        elif self.vectorized:
            result = self._function(map_leaves(lambda row: np.array([row]), _first_observation(own)))
            own.observation_space = _space_like(map_leaves(lambda rows: as_array(rows)[0], result))
        else:
            own.observation_space = _space_like(self._function(_first_observation(own)))

    def observation(self, observation: object) -> object:
        return self._function(observation)


def _first_observation(own: AgentSpaces) -> object:
    """A real one where there is one: a user's own class can't be sampled from a space."""
    env = own.env
    if isinstance(env, Batch):
        # A batch holds nothing but arrays. The copy leaves the env's own space unseeded.
        space = copy.deepcopy(own.observation_space)
        space.seed(0)
        return space.sample()
    if isinstance(env, gymnasium.Env):
        observation, _ = env.reset(seed=0)
        return observation
    outcome = env.reset(seed=0)
    if own.agent not in env.agents:
        return own.observation_space.sample()
    if kind_of(env) == "turns":
        return env.observe(own.agent)
    observations, _ = outcome
    return observations[own.agent]


def _space_like(value: object) -> spaces.Space:
    """A space of the shapes and types of `value`, with the widest bounds."""
    if isinstance(value, Mapping):
        return spaces.Dict({key: _space_like(part) for key, part in value.items()})
    if isinstance(value, tuple):
        return spaces.Tuple(map(_space_like, value))
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"needs a function that returns arrays, but got a {type(value).__name__}")
    if array.dtype == np.uint8:
        return spaces.Box(0, 255, array.shape, np.uint8)
    return box(np.full(array.shape, -np.inf), np.inf, np.result_type(array.dtype, np.float32))
