"""Proximal policy optimisation, with the clipped objective: https://arxiv.org/abs/1707.06347

Beyond the paper, and as in Stable-Baselines3: advantages may be standardised in each minibatch, the gradient's norm is
clipped, the value may be clipped too, and `target_kl` may end an update early. Unlike there, `target_kl` is tested
after a minibatch's step, and not before it.
"""

from typing import Annotated, Literal

from rlcli.algos import losses
from rlcli.algos.base import averaged
from rlcli.algos.config import Supports, Task
from rlcli.algos.on_policy import PolicyGradient, PolicyGradientConfig
from rlcli.algos.optimizers import Adam, Muon, trainable
from rlcli.base.settings import LowerCase, Mark, NonNegativeSchedule, PositiveSchedule, Size
from rlcli.data.batches import Minibatch, Rollout
from rlcli.engine.steps import Tensors, hot, run_step


class PPOConfig(PolicyGradientConfig):
    learning_rate: NonNegativeSchedule
    batch_size: Annotated[Size, Mark.ADJUSTABLE]
    n_epochs: Annotated[Size, Mark.ADJUSTABLE]
    clip_range: PositiveSchedule
    clip_range_vf: Annotated[PositiveSchedule | None, Mark.ADJUSTABLE]
    ent_coef: NonNegativeSchedule
    vf_coef: NonNegativeSchedule
    max_grad_norm: PositiveSchedule
    target_kl: Annotated[PositiveSchedule | None, Mark.ADJUSTABLE]
    optimizer: Annotated[Literal["adam", "muon"], LowerCase] = "adam"


class PPO(PolicyGradient[PPOConfig]):
    Config = PPOConfig

    def __init__(self, config: PPOConfig, task: Task) -> None:
        super().__init__(config, task)
        if config.optimizer == "muon":
            self.optimizer: Adam = Muon(trainable(self.policy), trainable(*self.policy.output_layers()), eps=1e-5)
        else:
            self.optimizer = Adam(trainable(self.policy), eps=1e-5)

    def updates_per_rollout(self) -> int:
        return self.config.n_epochs * self.minibatches_per_epoch(self.config.batch_size)

    def update(self, rollout: Rollout) -> dict[str, float]:
        targets = self.gae_targets(rollout, self.hp.now["gae_lambda"])
        minibatches = self.minibatches(rollout, targets, self.config.batch_size)
        reports = []
        for minibatch in minibatches.as_arrays(self.config.n_epochs, self.rng):
            reports.append(run_step(self.learn, minibatch, self.device))
            if self.config.target_kl and reports[-1]["approx_kl"].item() > 1.5 * self.hp.now["target_kl"]:
                break
        return averaged(reports) | {"explained_variance": targets.explained_variance(rollout.valid)}

    @hot
    def learn(self, tensors: Tensors) -> Tensors:
        batch, hp = Minibatch.of(tensors), self.hp
        distribution, value = self.policy(batch.inputs)

        # Make actions with a positive advantage more likely, but only within the clip range.
        log_prob = distribution.log_prob(batch.action)
        log_ratio = losses.log_importance_ratio(log_prob, batch.extras["log_prob"], batch.weight)
        ratio = log_ratio.exp()
        policy_loss = losses.clipped_surrogate_loss(ratio, self.advantage(batch), hp.clip_range, batch.weight)

        # Fit the critic to the returns.
        if self.config.clip_range_vf:
            old_value = batch.extras["value"]
            value = old_value + (value - old_value).clamp(-hp.clip_range_vf, hp.clip_range_vf)
        value_loss = losses.mean_squared_error(value, batch.returns, batch.weight)

        # Keep exploring.
        entropy = losses.weighted_mean(distribution.entropy(), batch.weight)

        loss = policy_loss + hp.vf_coef * value_loss - hp.ent_coef * entropy
        grad_norm = self.optimizer.step(loss, trainable(self.policy), hp.learning_rate, hp.max_grad_norm)
        return {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "approx_kl": losses.weighted_mean(ratio - 1 - log_ratio, batch.weight),
            "clip_fraction": losses.weighted_mean((ratio - 1).abs() > hp.clip_range, batch.weight),
            "grad_norm": grad_norm,
        }


class MAPPO(PPO):
    """PPO whose critic also sees the env's global state: https://arxiv.org/abs/2103.01955

    In place of the paper's value normalisation there is `standardize_reward`.
    """

    supports = Supports(global_state=True)
