"""Wrappers that change what an agent does."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcli.base.settings import NonNegative, Probability
from rlcli.envs.spaces import MASK_KEY, find_mask
from rlcli.envs.wrappers.boxes import box, common_box, padded
from rlcli.envs.wrappers.transform import Seat, Transform, agents_of, spaces_of


def _need_box(seat: Seat, bounded: bool = False) -> spaces.Box:
    if not isinstance(seat.action_space, spaces.Box) or (bounded and not seat.action_space.is_bounded()):
        raise ValueError(f"needs {'bounded ' * bounded}Box actions")
    return seat.action_space


@dataclass
class ClipActions(Transform):
    """Clip actions to the space's bounds."""

    def setup(self, seat: Seat) -> None:
        self._space = _need_box(seat)

    def action(self, action: Any) -> Any:
        return np.clip(action, self._space.low, self._space.high).astype(self._space.dtype)


@dataclass
class RescaleAction(Transform):
    """Take actions between `low` and `high`, and map them to the env's bounds."""

    low: float = -1.0
    high: float = 1.0

    def setup(self, seat: Seat) -> None:
        self._space = _need_box(seat, bounded=True)
        if self.low >= self.high:
            raise ValueError("needs low under high")
        seat.action_space = box(self.low, self.high, self._space.dtype, self._space.shape)

    def action(self, action: Any) -> Any:
        low, high = self._space.low, self._space.high
        scaled = low + (high - low) * (np.asarray(action) - self.low) / (self.high - self.low)
        return scaled.clip(low, high).astype(self._space.dtype)


class _Meddler(Transform):
    """Replaces some actions, though never by one that the mask forbids."""

    def setup(self, seat: Seat) -> None:
        self._space = seat.action_space

    def observation(self, observation: Any) -> Any:
        self._mask = find_mask(observation, self.info) if isinstance(self._space, spaces.Discrete) else None
        return observation


@dataclass
class StickyActions(_Meddler):
    """With this probability, repeat the previous action instead."""

    probability: Probability = 0.25
    schedulable = ("probability",)

    def restart(self) -> None:
        self._previous: Any = None

    def action(self, action: Any) -> Any:
        sticks = self._previous is not None and self.probability and self.rng.random() < self.probability
        if not sticks or (self._mask is not None and not self._mask[self._previous - self._space.start]):
            self._previous = action
        return self._previous


@dataclass
class ActionNoise(_Meddler):
    """Add Gaussian noise of `sigma` half-ranges to Box actions, or take a random action with a `probability`."""

    sigma: NonNegative = 0.0
    probability: Probability = 0.0
    schedulable = ("sigma", "probability")

    def setup(self, seat: Seat) -> None:
        super().setup(seat)
        self._sampler = copy.deepcopy(self._space)
        if self.sigma:
            _need_box(seat, bounded=True)

    def action(self, action: Any) -> Any:
        if self.probability and self.rng.random() < self.probability:
            self._sampler.seed(int(self.rng.integers(2**31)))
            return self._sampler.sample(mask=None if self._mask is None else np.asarray(self._mask, np.int8))
        if self.sigma:
            low, high = self._space.low, self._space.high
            noisy = action + self.sigma * (high - low) / 2 * self.rng.standard_normal(self._space.shape)
            return noisy.clip(low, high).astype(self._space.dtype)
        return action


@dataclass
class PadActionSpace(Transform):
    """Widen to the largest agent's action space. Extra choices mean the first action; extra values are dropped."""

    def setup(self, seat: Seat) -> None:
        self._space = seat.action_space
        others = [spaces_of(seat.env, agent)[1] for agent in agents_of(seat.env)]
        if all(isinstance(other, spaces.Discrete) for other in others):
            seat.action_space = spaces.Discrete(max(other.n for other in others))
        elif all(isinstance(other, spaces.Box) for other in others):
            seat.action_space = common_box(others)
        else:
            raise ValueError("needs Box actions for every agent, or Discrete ones for every agent")
        self._choices = getattr(seat.action_space, "n", 0)
        seen = seat.observation_space
        if isinstance(seen, spaces.Dict) and MASK_KEY in seen.spaces:
            seat.observation_space = spaces.Dict([*{**seen, MASK_KEY: box(0, 1, np.int8, (self._choices,))}.items()])

    def observation(self, observation: Any) -> Any:
        if isinstance(observation, Mapping) and MASK_KEY in observation:
            return {**observation, MASK_KEY: padded(np.asarray(observation[MASK_KEY], np.int8), self._choices)}
        if self.info and MASK_KEY in self.info:
            self.info[MASK_KEY] = padded(np.asarray(self.info[MASK_KEY], np.int8), self._choices)
        return observation

    def action(self, action: Any) -> Any:
        if self._choices:
            return int(self._space.start + (action if action < self._space.n else 0))
        return np.clip(action[tuple(map(slice, self._space.shape))], self._space.low, self._space.high)
