"""Truncated quantile critics: SAC whose target drops the highest quantiles. https://arxiv.org/abs/2005.04269

It differs from the paper only as `sac` does from its own.
"""

from typing import Self

import torch
from pydantic import model_validator
from torch import Tensor

from rlcli.algos.config import Task
from rlcli.algos.critics import joined
from rlcli.algos.encoding import SampleFeatures
from rlcli.algos.losses import quantile_huber, weighted_mean
from rlcli.algos.sac import SAC, SACConfig
from rlcli.base.settings import Count, Size
from rlcli.data.batches import ReplaySample
from rlcli.engine.steps import Tensors


class TQCConfig(SACConfig):
    n_quantiles: Size
    top_quantiles_to_drop_per_net: Count

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.top_quantiles_to_drop_per_net >= self.n_quantiles:
            raise ValueError("top_quantiles_to_drop_per_net should be under n_quantiles")
        return self


class TQC(SAC[TQCConfig]):
    Config = TQCConfig

    def __init__(self, config: TQCConfig, task: Task) -> None:
        super().__init__(config, task, config.n_quantiles)

    def update_critics(self, sample: ReplaySample, features: SampleFeatures) -> Tensors:
        kept = self.config.n_critics * (self.config.n_quantiles - self.config.top_quantiles_to_drop_per_net)
        quantiles = self.critics(joined(features.current, sample.action))  # [critic, row, quantile]
        with torch.no_grad():
            next_action, soft_reward, discount = self.next_action_and_soft_reward(sample, features)
            target_features = self.features_of(sample, self.target_features)
            next_quantiles = self.target_critics(joined(target_features.next, next_action))
            # Pool all the critics' quantiles, and keep the lowest: `[row, kept]`.
            truncated = next_quantiles.transpose(0, 1).flatten(1).sort(-1).values[:, :kept]
        row_losses = quantile_huber(quantiles, soft_reward + discount * truncated).mean((0, 2))
        loss = weighted_mean(row_losses, sample.weight)
        self.step_critics(loss)
        return {"critic_loss": loss, "error": row_losses}

    def q_for_actor(self, q: Tensor) -> Tensor:
        """The mean of all quantiles of all critics, with none dropped."""
        return q.mean((0, 2))
