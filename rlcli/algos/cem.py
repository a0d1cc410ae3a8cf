"""The noisy cross-entropy method: https://doi.org/10.1162/neco.2006.18.12.2936

The search is a diagonal Gaussian. `extra_std` is the paper's added noise, which keeps it from collapsing early.
"""

import numpy as np
import torch
from pydantic import PositiveFloat
from torch import Tensor

from rlcli.algos.config import Task
from rlcli.algos.evolution import Evolution, EvolutionConfig
from rlcli.base.settings import FractionSchedule, NonNegativeSchedule


class CEMConfig(EvolutionConfig):
    sigma: PositiveFloat
    elite_fraction: FractionSchedule
    extra_std: NonNegativeSchedule


class CEM(Evolution[CEMConfig]):
    Config = CEMConfig
    variance: Tensor

    def __init__(self, config: CEMConfig, task: Task) -> None:
        super().__init__(config, task)
        self.register_buffer("variance", torch.full(self.centre.shape, config.sigma**2))

    def ask(self) -> np.ndarray:
        deviation = np.sqrt(self.variance.cpu().numpy() + self.hp.now["extra_std"] ** 2)
        return self.centre + deviation * self.rng.standard_normal(self.candidates.shape)

    def tell(self, candidates: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        elite_count = max(round(self.hp.now["elite_fraction"] * len(fitness)), 2)
        elite = candidates[np.argsort(-fitness, kind="stable")[:elite_count]]
        self.variance.copy_(torch.as_tensor(elite.var(0)))
        return elite.mean(0)
