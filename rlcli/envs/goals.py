"""A goal env's reward function, for relabelling goals in hindsight."""

import functools

import gymnasium
import numpy as np

from rlcli.base.errors import FAILURES
from rlcli.envs.config import EnvConfig
from rlcli.envs.guard import failure
from rlcli.envs.misfits import fitted
from rlcli.envs.wrappers.stack import Stack


class GoalReward:
    """Calls `compute_reward` on a copy of the env that never steps, made on first use."""

    def __init__(self, config: EnvConfig) -> None:
        self._config = config
        if config.exclusive:
            # It can't stay open beside training's copy. A goal's reward needs no simulator.
            self._stack.close()

    @functools.cached_property
    def _stack(self) -> Stack:
        return Stack(self._config, training=True)

    def __call__(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        """The rewards, [batch], for goals of the shape [batch, ...]. Infos aren't stored, so each is empty."""
        env = self._stack.env
        assert isinstance(env, gymnasium.Env)
        try:
            rewards = env.get_wrapper_attr("compute_reward")(achieved, desired, np.full(len(achieved), {}))
            return fitted(rewards, (len(achieved),), np.dtype(np.float32), "reward for a batch of goals")
        except FAILURES as error:
            raise failure("The env's compute_reward", error) from error
