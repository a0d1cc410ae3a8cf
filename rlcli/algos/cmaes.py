"""Covariance matrix adaptation (Hansen and Ostermeier, 2001), by the `cmaes` library."""

from typing import Any

import numpy as np

from rlcli.algos.base import Task
from rlcli.algos.evolution import Evolution, EvolutionConfig, Spread
from rlcli.base.errors import UsageError
from rlcli.base.imports import import_module

# Each generation decomposes the covariance, at a cost that grows with the cube of this.
_MAX_PARAMETERS = 2000


class CMAESConfig(EvolutionConfig):
    sigma: Spread
    diagonal: bool


class CMAES(Evolution):
    Config = CMAESConfig

    def __init__(self, config: CMAESConfig, task: Task) -> None:
        super().__init__(config, task)
        if (size := len(self.centre)) > _MAX_PARAMETERS and not config.diagonal:
            raise UsageError(
                f"This network has {size:,} parameters, too many for a full covariance (at most {_MAX_PARAMETERS:,}). "
                "Use algo.diagonal=true, or a smaller net."
            )
        if task.copies < 4:
            raise UsageError("algo=cmaes needs a population, env.n_envs, of 4 or more.")
        library = import_module("cmaes", "algo=cmaes")
        self.search = (library.SepCMA if config.diagonal else library.CMA)(
            self.centre, config.sigma, population_size=task.copies
        )

    def ask(self) -> np.ndarray:
        self.search.reseed_rng(int(self.rng.integers(2**31)))
        return np.stack([self.search.ask() for _ in range(self.task.copies)])

    def tell(self, candidates: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        self.search.tell(list(zip(candidates, -fitness, strict=True)))
        return self.search.mean

    def get_extra_state(self) -> dict[str, Any]:
        # The library saves itself only by pickle. Its generator is reseeded before each use.
        return super().get_extra_state() | {"search": {k: v for k, v in vars(self.search).items() if k != "_rng"}}

    def set_extra_state(self, state: Any) -> None:
        super().set_extra_state(state)
        vars(self.search).update(state["search"])
