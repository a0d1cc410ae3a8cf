"""Augmented random search: https://arxiv.org/abs/1803.07055

It is the paper's V2-t, or V1-t without `standardize_obs`. The paper's policy is linear, and this one is `net`'s.
"""

from typing import Annotated

import numpy as np

from rlcli.algos.evolution import Evolution, EvolutionConfig
from rlcli.base.settings import Mark, NonNegativeSchedule, PositiveSchedule, Size


class ARSConfig(EvolutionConfig):
    learning_rate: NonNegativeSchedule
    delta_std: PositiveSchedule
    n_top: Annotated[Size, Mark.ADJUSTABLE]


class ARS(Evolution[ARSConfig]):
    Config = ARSConfig

    def ask(self) -> np.ndarray:
        deltas = self.hp.now["delta_std"] * self.rng.standard_normal((self.task.copies // 2, len(self.centre)))
        return self.centre + np.concatenate([deltas, -deltas])

    def tell(self, candidates: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        plus, minus = np.split(candidates, 2)
        deltas = (plus - minus) / (2 * self.hp.now["delta_std"])  # [direction, parameter]
        pairs = fitness.reshape(2, -1)  # [plus or minus, direction]
        top = np.argsort(-pairs.max(0), kind="stable")[: self.config.n_top]
        step = self.hp.now["learning_rate"] / (len(top) * pairs[:, top].std(ddof=1) + 1e-6)
        return self.centre + step * (pairs[0, top] - pairs[1, top]) @ deltas[top]
