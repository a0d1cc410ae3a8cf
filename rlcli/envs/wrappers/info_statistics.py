"""The layer that `env.info` adds to a copy's stack."""

from collections.abc import Mapping

import numpy as np

from rlcli.envs.infos import InfoTotals, Reduction, numbers_in
from rlcli.envs.wrappers.transform import AgentSpaces, Transform

_ONLY_COPY = np.array([0])


class InfoStatistics(Transform):
    """Adds up the infos of an agent's steps until the env itself is reset."""

    def __init__(self, reductions: Mapping[str, Reduction]) -> None:
        self._reductions = reductions

    def setup(self, own: AgentSpaces) -> None:
        self._totals = InfoTotals(self._reductions, 1)
        # Whether the next observation follows a step, and not a reset.
        self._has_stepped = False

    def reseed(self, seed: int | None) -> None:
        self._totals.clear(_ONLY_COPY)
        self._has_stepped = False

    def reward(self, reward: float, terminated: bool) -> float:
        self._has_stepped = True
        return reward

    def observation(self, observation: object) -> object:
        if self._has_stepped:
            self._totals.add(numbers_in([self.info]), _ONLY_COPY)
        self._has_stepped = False
        return observation

    def totals(self) -> dict[str, np.ndarray]:
        return self._totals.of(_ONLY_COPY)

    def state_dict(self) -> tuple[np.ndarray, bool]:
        return self._totals.totals, self._has_stepped

    def load_state_dict(self, state: tuple[np.ndarray, bool]) -> None:
        self._totals.totals, self._has_stepped = state
