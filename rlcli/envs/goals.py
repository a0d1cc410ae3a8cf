"""A goal env's reward function, for relabelling goals in hindsight."""

import functools
from collections.abc import Callable

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from rlcli.envs.config import EnvConfig
from rlcli.envs.wrappers.stack import Stack


class GoalReward:
    """Calls `compute_reward` on a copy of the env that never steps, made on first use."""

    def __init__(self, config: EnvConfig) -> None:
        self._config = config

    @functools.cached_property
    def _compute_reward(self) -> Callable[[np.ndarray, np.ndarray, np.ndarray], ArrayLike]:
        env = Stack(self._config, training=True).env
        assert isinstance(env, gymnasium.Env)
        return env.get_wrapper_attr("compute_reward")

    def __call__(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        """The rewards, [batch], for goals of the shape [batch, ...]. Infos aren't stored, so each is empty."""
        infos = np.full(len(achieved), {})
        return np.asarray(self._compute_reward(achieved, desired, infos), np.float32)
