"""Parallelised Q-learning: Q(λ) on fresh rollouts, with no replay or target network. https://arxiv.org/abs/2407.04811

It keeps the paper's layer norm, and uses Adam in place of RAdam.
"""

from typing import Annotated

from rlcli.algos import losses
from rlcli.algos.base import averaged
from rlcli.algos.config import EpsilonGreedy, Supports, Task
from rlcli.algos.on_policy import OnPolicy, OnPolicyConfig
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.settings import FractionSchedule, Mark, NonNegativeSchedule, PositiveSchedule, Size
from rlcli.data.batches import Minibatch, Rollout
from rlcli.engine.steps import Tensors, hot, run_step, set_scalar
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.heads import chosen
from rlcli.nets.q_values import QPolicy


class PQNConfig(OnPolicyConfig, EpsilonGreedy):
    batch_size: Annotated[Size, Mark.ADJUSTABLE]
    n_epochs: Annotated[Size, Mark.ADJUSTABLE]
    learning_rate: NonNegativeSchedule
    q_lambda: FractionSchedule
    max_grad_norm: PositiveSchedule
    dueling: bool


class PQN(OnPolicy[PQNConfig, QPolicy]):
    Config = PQNConfig
    supports = Supports(actions=("discrete",))

    def __init__(self, config: PQNConfig, task: Task) -> None:
        super().__init__(config, task)
        self.optimizer = Adam(trainable(self.policy))

    @classmethod
    def make_policy(cls, config: PQNConfig, net: NetConfig, spec: Spec) -> QPolicy:
        policy = QPolicy(spec, net, config.standardize_obs, config.dueling)
        policy.extras = {"value": ()}
        return policy

    def updates_per_rollout(self) -> int:
        return self.config.n_epochs * self.minibatches_per_epoch(self.config.batch_size)

    def set_progress(self, progress: float) -> None:
        super().set_progress(progress)
        set_scalar(self.policy.epsilon, self.config.epsilon(progress))

    def update(self, rollout: Rollout) -> dict[str, float]:
        # With the greatest Q as each state's value, GAE's return is Peng's Q(λ) return.
        targets = self.gae_targets(rollout, self.hp.now["q_lambda"])
        minibatches = self.minibatches(rollout, targets, self.config.batch_size)
        epochs = minibatches.as_arrays(self.config.n_epochs, self.rng)
        reports = [run_step(self.learn, minibatch, self.device) for minibatch in epochs]
        return averaged(reports) | {"epsilon": self.policy.epsilon.item()}

    @hot
    def learn(self, tensors: Tensors) -> Tensors:
        batch = Minibatch.of(tensors)
        # Only the taken action counts. A mask would give padding, whose action may be illegal, a huge value.
        q_values, _ = self.policy({name: tensor for name, tensor in batch.inputs.items() if name != "mask"})
        q = chosen(q_values, batch.action[..., 0])
        loss = 0.5 * losses.mean_squared_error(q, batch.returns, batch.weight)
        grad_norm = self.optimizer.step(loss, trainable(self.policy), self.hp.learning_rate, self.hp.max_grad_norm)
        return {"loss": loss, "q_value": losses.weighted_mean(q, batch.weight), "grad_norm": grad_norm}
