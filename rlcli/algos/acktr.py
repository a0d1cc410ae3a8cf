"""Actor-critic with a Kronecker-factored trust region (Wu et al., 2017): A2C's losses, descended by K-FAC."""

import numpy as np
import torch

from rlcli.algos.a2c import A2C, A2CConfig
from rlcli.algos.base import Supports
from rlcli.algos.kfac import Kfac
from rlcli.base.settings import PositiveSchedule
from rlcli.engine.steps import Tensors
from rlcli.nets.heads import gaussian


class ACKTRConfig(A2CConfig):
    kl_clip: PositiveSchedule
    damping: PositiveSchedule


class ACKTR(A2C):
    Config = ACKTRConfig
    # A recurrent layer has no such pair of factors.
    supports = Supports(memory=False, native=False)

    def make_optimizer(self) -> Kfac:
        return Kfac(self.policy)

    def learn(self, batch: Tensors) -> Tensors:
        with self.optimizer.watching():
            distribution, value = self.policy(batch)
        actions = self.task.spec.actions
        noise = torch.as_tensor(
            self.rng.random((len(value), actions.continuous + sum(actions.choices) + 1), np.float32), device=self.device
        )
        # The critic counts as a Gaussian of unit variance.
        action, target = distribution.sample(noise).detach(), value.detach() + gaussian(noise[:, -1])
        self.optimizer.observe(distribution.log_prob(action) - 0.5 * (value - target).square(), batch["weight"])
        loss, report = self.losses(batch, distribution, value)
        self.optimizer.step(loss, self.hp.learning_rate, self.hp.damping, self.hp.kl_clip)
        return report
