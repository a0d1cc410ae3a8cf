"""Augmented random search (Mania et al., 2018)."""

import numpy as np

from rlcli.algos.evolution import Evolution, EvolutionConfig
from rlcli.base.settings import NonNegativeSchedule, PositiveSchedule, Size


class ARSConfig(EvolutionConfig):
    learning_rate: NonNegativeSchedule
    delta_std: PositiveSchedule
    n_top: Size

    adjustable = ("n_top",)


class ARS(Evolution):
    Config = ARSConfig

    def ask(self) -> np.ndarray:
        deltas = self.hp.now["delta_std"] * self.rng.standard_normal((self.task.copies // 2, len(self.centre)))
        return self.centre + np.concatenate([deltas, -deltas])

    def tell(self, candidates: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        pairs, deltas = fitness.reshape(2, -1), np.subtract(*np.split(candidates, 2)) / (2 * self.hp.now["delta_std"])
        top = np.argsort(-pairs.max(0), kind="stable")[: self.config.n_top]
        step = self.hp.now["learning_rate"] / (len(top) * pairs[:, top].std(ddof=1) + 1e-6)
        return self.centre + step * (pairs[0, top] - pairs[1, top]) @ deltas[top]
