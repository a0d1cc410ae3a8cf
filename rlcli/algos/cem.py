"""The cross-entropy method, with added noise against early collapse (Szita and Lőrincz, 2006)."""

import numpy as np
import torch
from torch import Tensor

from rlcli.algos.base import Task
from rlcli.algos.evolution import Evolution, EvolutionConfig, Spread
from rlcli.base.settings import FractionSchedule, NonNegativeSchedule


class CEMConfig(EvolutionConfig):
    sigma: Spread
    elite_fraction: FractionSchedule
    extra_std: NonNegativeSchedule


class CEM(Evolution):
    Config = CEMConfig
    variance: Tensor

    def __init__(self, config: CEMConfig, task: Task) -> None:
        super().__init__(config, task)
        self.register_buffer("variance", torch.full(self.centre.shape, config.sigma**2))

    def ask(self) -> np.ndarray:
        deviation = np.sqrt(self.variance.cpu().numpy() + self.hp.now["extra_std"] ** 2)
        return self.centre + deviation * self.rng.standard_normal(self.candidates.shape)

    def tell(self, candidates: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        elite = candidates[
            np.argsort(-fitness, kind="stable")[: max(round(self.hp.now["elite_fraction"] * len(fitness)), 2)]
        ]
        self.variance.copy_(torch.as_tensor(elite.var(0)))
        return elite.mean(0)
