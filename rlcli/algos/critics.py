"""What TD3, SAC and their kin share: an actor that climbs an ensemble of critics."""

import copy
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn

from rlcli.algos.base import Keys, Supports, Task
from rlcli.algos.off_policy import OffPolicy, OffPolicyConfig, follow
from rlcli.algos.optimizers import Adam, trainable
from rlcli.base.errors import UsageError
from rlcli.base.settings import LowerCase, NonNegativeSchedule, Size
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Arrays, brief
from rlcli.nets.continuous import Ensemble, SquashedPolicy
from rlcli.nets.encoders import Encoder


class CriticsConfig(OffPolicyConfig):
    n_critics: Size
    policy_delay: Size
    noise_type: Annotated[Literal["normal", "ornstein-uhlenbeck"], LowerCase]
    noise_std: NonNegativeSchedule

    adjustable: ClassVar[Keys] = (*OffPolicyConfig.adjustable, "policy_delay")


class CriticView(nn.Module):
    """The actor's own features, followed by whatever only the critics may see."""

    def __init__(self, policy: SquashedPolicy, task: Task) -> None:
        super().__init__()
        private = {name: shape for name, shape in policy.readers.shapes.items() if name not in policy.actor_shapes}
        self.shared, self.private = policy.features, Encoder(private, task.net) if private else None
        self.size = self.shared.size + (self.private.size if self.private else 0)

    def forward(self, inputs: Tensors) -> tuple[Tensor, Tensors]:
        features, memory = self.shared(inputs)
        return torch.cat([features, self.private(inputs)], -1) if self.private else features, memory


class ActorAndCritics(OffPolicy):
    """Subclasses give `critic_losses` and `improve_actor`. The critics' loss also trains any encoder and memory."""

    supports = Supports(actions=("continuous",))
    policy: SquashedPolicy
    has_targets, betas = True, (0.9, 0.999)

    def __init__(self, config: Any, task: Task, critic_outputs: int = 1) -> None:
        actions = task.spec.actions
        if not (
            np.allclose(actions.centre - actions.radius, actions.low)
            and np.allclose(actions.centre + actions.radius, actions.high)
        ):
            raise UsageError(
                f"algo={config.name} needs Box actions with finite bounds, and env.scale_actions=true, "
                f"but the env has {brief(actions.space)}. On-policy algorithms such as ppo take any Box."
            )
        super().__init__(config, task)
        self.features = CriticView(self.policy, task)
        sizes = [self.features.size + actions.size, *self.policy.critic_hidden, critic_outputs]
        self.critics = Ensemble(config.n_critics, sizes, task.net, renormalize=not self.has_targets)
        if self.has_targets:
            self.target_features = copy.deepcopy(self.features).requires_grad_(False)
            self.target_critics = copy.deepcopy(self.critics).requires_grad_(False)
        self.critic_optimizer = Adam(trainable(self.features, self.critics), betas=self.betas)
        self.actor_optimizer = Adam(trainable(*self.policy.actor_parts()), betas=self.betas)

    def set_progress(self, progress: float) -> None:
        super().set_progress(progress)
        self.policy.epsilon.fill_(self.is_warming_up)
        self.policy.sigma.fill_(self.hp.now["noise_std"])

    def noise(self, rows: int) -> Arrays:
        return {"noise": self.rng.standard_normal((2, rows, self.policy.actions), np.float32)}

    def for_actor(self, features: Tensor) -> Tensor:
        return features[:, : self.policy.features.size].detach()

    def critic_losses(self, batch: Tensors, online: Any) -> tuple[Tensor, Tensor]:
        """Each row's loss, and the error that sets its priority."""
        raise NotImplementedError

    def improve_actor(self, batch: Tensors, features: Tensor) -> Tensors:
        raise NotImplementedError

    def gradient_step(self, batch: Tensors) -> Tensors:
        return self.learn_critics(batch) if self.counts["updates"] % self.config.policy_delay else self.learn(batch)

    def _improve_critics(self, batch: Tensors) -> tuple[Tensors, Tensor]:
        online = self.view(self.features, batch)
        losses, errors = self.critic_losses(batch, online)
        loss = (batch["weight"] * losses).sum()
        self.critic_optimizer.step(loss, trainable(self.features, self.critics), self.hp.learning_rate)
        return {"critic_loss": loss, "error": errors}, online.now.detach()

    @hot
    def learn_critics(self, batch: Tensors) -> Tensors:
        return self._improve_critics(batch)[0]

    @hot
    def learn(self, batch: Tensors) -> Tensors:
        report, features = self._improve_critics(batch)
        report |= self.improve_actor(batch, features)
        if self.has_targets:
            follow(self.target_features, self.features, self.hp.tau)
            follow(self.target_critics, self.critics, self.hp.tau)
        return report


def joined(features: Tensor, action: Tensor) -> Tensor:
    return torch.cat([features, action], -1)
