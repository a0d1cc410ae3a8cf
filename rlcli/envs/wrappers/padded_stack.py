"""A frame stack for an agent that was trained on frames that were normalised before they were stacked."""

from collections.abc import Sequence

import gymnasium
import numpy as np

from rlcli.base.trees import Tree
from rlcli.envs.wrappers.boxes import box, require_box


class PaddedFrameStack(gymnasium.ObservationWrapper):
    """Join the last `n` vectors, oldest first. `padding` stands for those before the episode began."""

    def __init__(self, env: gymnasium.Env, n: int, padding: Sequence[float]) -> None:
        super().__init__(env)
        space = require_box(env.observation_space, "a vector", axes=(1,))
        if space.shape != (len(padding),):
            raise ValueError(f"has a padding of {len(padding)} values, for a vector of {space.shape[0]}")
        low, high = np.minimum(space.low, padding), np.maximum(space.high, padding)
        self.observation_space = box(np.tile(low, n), np.tile(high, n), np.float32)
        self._start = self._frames = np.tile(np.array(padding, np.float32), n)

    def reset(self, *, seed: int | None = None, options: Tree | None = None) -> tuple[np.ndarray, Tree]:
        self._frames = self._start
        return super().reset(seed=seed, options=options)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        self._frames = np.concatenate([self._frames[len(observation) :], observation], dtype=np.float32)
        return self._frames
