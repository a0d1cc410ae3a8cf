"""Covariance matrix adaptation, by the `cmaes` library, with its default settings: https://arxiv.org/abs/1604.00772"""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveFloat

from rlcli.algos.config import Task
from rlcli.algos.evolution import Evolution, EvolutionConfig
from rlcli.base.errors import UsageError
from rlcli.base.imports import import_module
from rlcli.base.state import State

# Each generation decomposes the covariance, at a cost that grows with the cube of this.
_MAX_PARAMETERS = 2000


class CMAESConfig(EvolutionConfig):
    sigma: PositiveFloat
    diagonal: bool


@dataclass
class _SearchState:
    """The library saves itself only by pickle, so this saves its attributes. `ask` reseeds its generator."""

    search: object

    def state_dict(self) -> State:
        return {name: value for name, value in vars(self.search).items() if name != "_rng"}

    def load_state_dict(self, state: State) -> None:
        vars(self.search).update(state)


class CMAES(Evolution[CMAESConfig]):
    Config = CMAESConfig

    def __init__(self, config: CMAESConfig, task: Task) -> None:
        super().__init__(config, task)
        size = len(self.centre)
        if size > _MAX_PARAMETERS and not config.diagonal:
            raise UsageError(
                f"This network has {size:,} parameters, too many for a full covariance (at most {_MAX_PARAMETERS:,}). "
                "Use algo.diagonal=true, or a smaller net."
            )
        if task.copies < 4:
            raise UsageError("algo=cmaes needs a population, env.n_envs, of 4 or more.")
        library = import_module("cmaes", "algo=cmaes")
        strategy = library.SepCMA if config.diagonal else library.CMA
        self.search = strategy(self.centre, config.sigma, population_size=task.copies)
        self.checkpointed["search"] = _SearchState(self.search)

    def ask(self) -> np.ndarray:
        self.search.reseed_rng(int(self.rng.integers(2**31)))
        return np.stack([self.search.ask() for _ in range(self.task.copies)])

    def tell(self, candidates: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        self.search.tell(list(zip(candidates, -fitness, strict=True)))
        return self.search.mean
