"""Wrappers that change what an agent does."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcli.base.settings import NonNegative, Probability
from rlcli.envs.spaces import find_mask
from rlcli.envs.wrappers.boxes import box
from rlcli.envs.wrappers.transform import AgentSpaces, Transform


def _require_bounded_box(space: spaces.Space) -> spaces.Box:
    if not isinstance(space, spaces.Box) or not space.is_bounded():
        raise ValueError("needs bounded Box actions")
    return space


@dataclass
class ClipActions(Transform):
    """Clip actions to the space's bounds."""

    def setup(self, own: AgentSpaces) -> None:
        if not isinstance(own.action_space, spaces.Box):
            raise ValueError("needs Box actions")
        self._box = own.action_space

    def action(self, action: np.ndarray) -> np.ndarray:
        return np.clip(action, self._box.low, self._box.high).astype(self._box.dtype)


@dataclass
class RescaleAction(Transform):
    """Take actions between `low` and `high`, and map them to the env's bounds."""

    low: float = -1.0
    high: float = 1.0

    def setup(self, own: AgentSpaces) -> None:
        self._box = _require_bounded_box(own.action_space)
        if self.low >= self.high:
            raise ValueError("needs low under high")
        own.action_space = box(self.low, self.high, self._box.dtype, self._box.shape)

    def action(self, action: np.ndarray) -> np.ndarray:
        low, high = self._box.low, self._box.high
        scaled = low + (high - low) * (np.asarray(action) - self.low) / (self.high - self.low)
        return scaled.clip(low, high).astype(self._box.dtype)


class _ActionReplacer(Transform):
    """Replaces some actions. It notes the latest mask of a Discrete space, so as never to choose an illegal one."""

    def setup(self, own: AgentSpaces) -> None:
        self._is_discrete = isinstance(own.action_space, spaces.Discrete)
        # The action that the mask's first entry stands for.
        self._first_action = own.action_space.start if isinstance(own.action_space, spaces.Discrete) else 0

    def observation(self, observation: object) -> object:
        self._mask = find_mask(observation, self.info) if self._is_discrete else None
        return observation


@dataclass
class StickyActions(_ActionReplacer):
    """With this probability, repeat the previous action instead."""

    probability: Probability = 0.25
    schedulable = ("probability",)

    def restart(self) -> None:
        self._previous: Any = None

    def action(self, action: object) -> object:
        if self._previous is not None and self.probability and self.rng.random() < self.probability:
            still_legal = self._mask is None or self._mask[self._previous - self._first_action]
            if still_legal:
                return self._previous
        self._previous = action
        return action


@dataclass
class ActionNoise(_ActionReplacer):
    """Add Gaussian noise of `sigma` half-ranges to Box actions, or take a random action with a `probability`."""

    sigma: NonNegative = 0.0
    probability: Probability = 0.0
    schedulable = ("sigma", "probability")

    def setup(self, own: AgentSpaces) -> None:
        super().setup(own)
        # A copy, so that seeding it leaves the env's own space alone.
        self._sampler = copy.deepcopy(own.action_space)
        if self.sigma:
            self._box = _require_bounded_box(own.action_space)

    def action(self, action: Any) -> object:
        if self.probability and self.rng.random() < self.probability:
            self._sampler.seed(int(self.rng.integers(2**31)))
            mask = None if self._mask is None else np.asarray(self._mask, np.int8)
            return self._sampler.sample(mask=mask)
        if self.sigma:
            low, high = self._box.low, self._box.high
            noisy = action + self.sigma * (high - low) / 2 * self.rng.standard_normal(self._box.shape)
            return noisy.clip(low, high).astype(self._box.dtype)
        return action
