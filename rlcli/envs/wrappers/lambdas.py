"""Wrappers that call a user's function, named by import path."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcli.base.instantiate import locate, locate_callable
from rlcli.envs.make import kind_of
from rlcli.envs.wrappers.boxes import box
from rlcli.envs.wrappers.transform import Seat, Transform


@dataclass
class _Lambda(Transform):
    function: str

    def setup(self, seat: Seat) -> None:
        self._function = locate_callable(self.function, "function")
        if not callable(self._function):
            raise ValueError(f"needs a function, which {self.function} is not")


def _named_space(path: str, incoming: Any) -> Any:
    """`path` names a space, or a function from the incoming space to the new one."""
    found: Any = locate(path, "space")
    return found if isinstance(found, spaces.Space) else found(incoming)


@dataclass
class RewardLambda(_Lambda):
    """Replace each reward by `function(reward)`."""

    def reward(self, reward: float, terminated: bool) -> float:
        return float(self._function(reward))


@dataclass
class ActionLambda(_Lambda):
    """Send `function(action)` to the env. `space` is what the agent chooses from, if that differs."""

    space: str | None = None

    def setup(self, seat: Seat) -> None:
        super().setup(seat)
        if self.space:
            seat.action_space = _named_space(self.space, seat.action_space)

    def action(self, action: Any) -> Any:
        return self._function(action)


@dataclass
class ObservationLambda(_Lambda):
    """Show `function(observation)`. Without `space`, the new space is read off the first observation."""

    space: str | None = None

    def setup(self, seat: Seat) -> None:
        super().setup(seat)
        if self.space:
            seat.observation_space = _named_space(self.space, seat.observation_space)
        else:
            seat.observation_space = _space_like(self._function(_first_observation(seat)))

    def observation(self, observation: Any) -> Any:
        return self._function(observation)


def _first_observation(seat: Seat) -> Any:
    """A real one where there is one: a user's own class can't be sampled from a space."""
    outcome = seat.env.reset(seed=0)
    if kind_of(seat.env) == "single":
        return outcome[0]
    if seat.agent not in seat.env.agents:
        return seat.observation_space.sample()
    return seat.env.observe(seat.agent) if outcome is None else outcome[0][seat.agent]


def _space_like(value: Any) -> Any:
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
