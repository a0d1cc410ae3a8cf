"""Truncated quantile critics (Kuznetsov et al., 2020): SAC whose critics drop their most hopeful quantiles."""

from typing import Self

from pydantic import model_validator
from torch import Tensor

from rlcli.algos.base import Task
from rlcli.algos.off_policy import quantile_huber
from rlcli.algos.sac import SAC, SACConfig
from rlcli.base.settings import Count, Size


class TQCConfig(SACConfig):
    n_quantiles: Size
    top_quantiles_to_drop_per_net: Count

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.top_quantiles_to_drop_per_net >= self.n_quantiles:
            raise ValueError("top_quantiles_to_drop_per_net should be under n_quantiles")
        return self


class TQC(SAC):
    Config = TQCConfig

    def __init__(self, config: TQCConfig, task: Task) -> None:
        super().__init__(config, task, config.n_quantiles)

    def regress(self, values: Tensor, following: Tensor, reward: Tensor, discount: Tensor) -> tuple[Tensor, Tensor]:
        kept = self.config.n_critics * (self.config.n_quantiles - self.config.top_quantiles_to_drop_per_net)
        pooled = following.transpose(0, 1).flatten(1).sort(-1).values[:, :kept]
        losses = quantile_huber(values, reward + discount * pooled).mean((0, 2))
        return losses, losses

    def worth(self, values: Tensor) -> Tensor:
        return values.mean((0, 2))
