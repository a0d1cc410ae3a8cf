"""Small envs for the runs that `diagnosis.py` breaks on purpose."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

Step = tuple[np.ndarray, float, bool, bool, dict[str, Any]]


class _Day(gymnasium.Env[np.ndarray, np.ndarray]):
    """Twenty-four steps, each with a new observation."""

    def draw(self) -> list[float]:
        raise NotImplementedError

    def pay(self, action: float) -> float:
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.hour = 0
        self.seen = self.draw()
        return np.array(self.seen, np.float32), {}

    def step(self, action: np.ndarray) -> Step:
        reward = self.pay(float(action[0]))
        self.hour += 1
        self.seen = self.draw()
        return np.array(self.seen, np.float32), reward, self.hour == 24, False, {}


class Plant(_Day):
    """Sees a price in $/MWh and a load in MW, and makes up to 500 MW at $80/MWh. The best day pays about $96,000."""

    observation_space = Box(0, 50_000, (2,))
    action_space = Box(0, 500, (1,))

    def draw(self) -> list[float]:
        return [self.np_random.uniform(20, 120), self.np_random.uniform(20_000, 40_000)]

    def pay(self, action: float) -> float:
        return (self.seen[0] - 80) * action


class Aim(_Day):
    """Pays up to 1 for an action near the place that it shows, between `low` and `high`. The best day pays 24."""

    observation_space = Box(-1, 1, (1,))

    def __init__(self, low: float = -1, high: float = 1) -> None:
        self.action_space, self.low, self.high = Box(low, high, (1,)), low, high

    def draw(self) -> list[float]:
        return [self.np_random.uniform(-0.6, 0.6)]

    def pay(self, action: float) -> float:
        place = 2 * (action - self.low) / (self.high - self.low) - 1
        return max(1 - 2 * abs(place - self.seen[0]), 0)


class Cue(gymnasium.Env[np.ndarray, np.int64]):
    """Shows a sign once. Seven steps later it pays 1 for naming it, and -1 for the other."""

    observation_space = Box(-1, 1, (2,))
    action_space = Discrete(2)

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.time, self.sign = 0, int(self.np_random.choice([-1, 1]))
        return np.array([self.sign, 0], np.float32), {}

    def step(self, action: np.int64) -> Step:
        self.time += 1
        is_last = self.time == 8
        reward = self.sign * (2 * int(action) - 1) if is_last else 0
        return np.array([0, self.time / 8], np.float32), reward, is_last, False, {}
