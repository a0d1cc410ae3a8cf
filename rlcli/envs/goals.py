"""A goal env's reward function, for relabelling goals in hindsight."""

import functools
from typing import Any

import numpy as np

from rlcli.envs.config import EnvConfig
from rlcli.envs.wrappers.stack import Stack


class GoalReward:
    """Calls `compute_reward` on a copy of the env that never steps, made on first use."""

    def __init__(self, config: EnvConfig) -> None:
        self._config = config

    @functools.cached_property
    def _compute(self) -> Any:
        return Stack(self._config, training=True).env.get_wrapper_attr("compute_reward")

    def __call__(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        return np.asarray(self._compute(achieved, desired, np.full(len(achieved), {})), np.float32)
