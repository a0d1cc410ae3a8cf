"""Actor-critic with a Kronecker-factored trust region: A2C's loss, descended by K-FAC. https://arxiv.org/abs/1708.05144

The actor and the critic share one trust region, even where they share no layer.
"""

import numpy as np
import torch

from rlcli.algos.a2c import actor_critic_loss
from rlcli.algos.base import averaged
from rlcli.algos.config import Supports, Task
from rlcli.algos.kfac import Kfac
from rlcli.algos.on_policy import PolicyGradient, PolicyGradientConfig
from rlcli.base.settings import NonNegativeSchedule, PositiveSchedule
from rlcli.data.batches import Minibatch, Rollout
from rlcli.engine.steps import Tensors
from rlcli.nets.heads import gaussian


class ACKTRConfig(PolicyGradientConfig):
    learning_rate: NonNegativeSchedule
    ent_coef: NonNegativeSchedule
    vf_coef: NonNegativeSchedule
    kl_clip: PositiveSchedule
    damping: PositiveSchedule


class ACKTR(PolicyGradient[ACKTRConfig]):
    Config = ACKTRConfig
    # K-FAC factors linear and convolution layers, and has no form for a recurrent one here.
    supports = Supports(memory=False, native=False)

    def __init__(self, config: ACKTRConfig, task: Task) -> None:
        super().__init__(config, task)
        self.optimizer = Kfac(self.policy)

    def update(self, rollout: Rollout) -> dict[str, float]:
        targets = self.gae_targets(rollout, self.hp.now["gae_lambda"])
        report = self.learn(self.tensors(self.one_minibatch(rollout, targets)))
        return averaged([report]) | {"explained_variance": targets.explained_variance(rollout.valid)}

    def learn(self, tensors: Tensors) -> Tensors:
        batch = Minibatch.of(tensors)
        with self.optimizer.watching():
            distribution, value = self.policy(batch.inputs)

        # The Fisher matrix is an expectation over the network's own outputs, so draw an action and a value for each
        # row. The critic counts as a Gaussian of unit variance.
        actions = self.task.spec.actions
        shape = len(value), actions.continuous + sum(actions.choices) + 1
        noise = torch.as_tensor(self.rng.random(shape, np.float32), device=self.device)
        drawn_action = distribution.sample(noise).detach()
        drawn_value = value.detach() + gaussian(noise[:, -1])
        log_likelihood = distribution.log_prob(drawn_action) - 0.5 * (value - drawn_value).square()
        self.optimizer.observe(log_likelihood, batch.weight)

        loss, report = actor_critic_loss(batch, self.advantage(batch), distribution, value, self.hp)
        self.optimizer.step(loss, self.hp.learning_rate, self.hp.damping, self.hp.kl_clip)
        return report
