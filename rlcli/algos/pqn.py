"""Parallelised Q-learning (Gallici et al., 2025): Q(λ) on fresh rollouts, with layer norm and no replay or target."""

from typing import Any

from rlcli.algos.base import AlgoConfig, Supports, Task, averaged
from rlcli.algos.dqn import EpsilonGreedy
from rlcli.algos.on_policy import OnPolicy
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.settings import FractionSchedule, NonNegativeSchedule, PositiveSchedule, Size
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.heads import chosen
from rlcli.nets.q_values import QPolicy


class PQNConfig(AlgoConfig, EpsilonGreedy):
    n_steps: Size
    batch_size: Size
    n_epochs: Size
    learning_rate: NonNegativeSchedule
    q_lambda: FractionSchedule
    max_grad_norm: PositiveSchedule
    dueling: bool

    adjustable = ("n_steps", "n_epochs", *EpsilonGreedy.model_fields, "batch_size")


class PQN(OnPolicy):
    Config = PQNConfig
    supports = Supports(actions=("discrete",))

    def __init__(self, config: PQNConfig, task: Task) -> None:
        super().__init__(config, task)
        self.optimizer = Adam(trainable(self.policy))

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> QPolicy:
        return QPolicy(spec, net, config.standardize_obs, config.dueling)

    def set_progress(self, progress: float) -> None:
        super().set_progress(progress)
        self.policy.epsilon.fill_(self.config.epsilon(progress))

    def update(self, batch: Arrays) -> dict[str, float]:
        # With the greatest Q as each state's value, GAE's return is Peng's Q(λ) return.
        minibatches = self.minibatches(self.with_advantages(batch, self.hp.now["q_lambda"]), self.config.batch_size)
        reports = [self.learn(minibatch) for minibatch in minibatches.epochs(self.config.n_epochs, self.rng)]
        return averaged(reports) | {"epsilon": self.policy.epsilon.item()}

    @hot
    def learn(self, batch: Tensors) -> Tensors:
        values, _ = self.policy({name: tensor for name, tensor in batch.items() if name != "mask"})
        taken = chosen(values, batch["action"][..., 0])
        loss = 0.5 * (batch["weight"] * (taken - batch["return"]).square()).sum()
        grad_norm = self.optimizer.step(loss, trainable(self.policy), self.hp.learning_rate, self.hp.max_grad_norm)
        return {"loss": loss, "q_value": (batch["weight"] * taken).sum(), "grad_norm": grad_norm}
