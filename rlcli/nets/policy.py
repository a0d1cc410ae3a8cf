"""A policy: all that evaluation, export and opponents need of an agent."""

import torch
from torch import Tensor, nn

from rlcli.base.errors import UsageError, suggest
from rlcli.engine.steps import Tensors, hot
from rlcli.engine.trace import state_of
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.encoders import Features
from rlcli.nets.exploration import StateDependentNoise
from rlcli.nets.heads import ActionHead, Distribution
from rlcli.nets.layers import Mlp
from rlcli.nets.memory import Stateful
from rlcli.nets.readers import Readers


class Policy(nn.Module):
    """Inputs are a seat's raw leaves, its `mask`, its `memory.*`, and `noise_size` uniform numbers as `noise`.

    Outputs are the `action`, each `next.memory.*`, and any extras for the algorithm, which are stored unread.
    """

    def __init__(self, spec: Spec, net: NetConfig, standardize: bool) -> None:
        super().__init__()
        self.spec = spec
        self.readers = Readers(spec, net, standardize)
        self.noise_size = spec.actions.continuous + sum(spec.actions.choices)
        self.hidden = tuple(net.image_hidden if self.readers.has_images else net.hidden)
        self.critic_hidden = self.hidden if net.critic_hidden is None else tuple(net.critic_hidden)
        private = {"state"}
        for key in net.critic_only:
            if not (names := {name for name in spec.leaves if f"{name}.".startswith(f"obs.{key}.")}):
                keys = [name.removeprefix("obs.") for name in spec.leaves]
                raise UsageError(f"net.critic_only: the observation has no entry {key}.{suggest(key, keys)}")
            private |= names
        self.actor_shapes = {name: shape for name, shape in self.readers.shapes.items() if name not in private}
        if not self.actor_shapes:
            raise UsageError("net.critic_only leaves the actor nothing to see.")

    @property
    def device(self) -> torch.device:
        return next(iter(state_of(self).values()), torch.empty(0)).device

    def decide(self, inputs: Tensors) -> Tensors:
        """Act outside training: deterministically where `inputs` holds no noise."""
        raise NotImplementedError

    @hot
    def explore(self, inputs: Tensors) -> Tensors:
        """Act in training."""
        return self.decide(inputs)

    def memory_sizes(self, kind: type[Stateful] = Stateful) -> dict[str, int]:
        return {module.key: module.state_size for module in self.modules() if isinstance(module, kind)}


class ActorCritic(Policy):
    def __init__(self, spec: Spec, net: NetConfig, standardize: bool, sde_period: int = 0) -> None:
        super().__init__(spec, net, standardize)
        same_view = self.actor_shapes == self.readers.shapes
        if net.shared and not same_view:
            raise UsageError("net.shared=true can't work with a critic that sees more than the actor.")
        shared = self.readers.has_images and same_view if net.shared is None else net.shared
        self.features = Features(self.actor_shapes, net, "actor")
        self.actor = Mlp(self.features.size, self.hidden, net)
        self.head = ActionHead(self.actor.size, spec.actions, net)
        self.critic_features = None if shared else Features(self.readers.shapes, net, "critic")
        self.critic = Mlp((self.critic_features or self.features).size, self.critic_hidden, net, outputs=1)
        self.sde = None
        if sde_period:
            if spec.actions.choices:
                raise UsageError("algo.use_sde needs Box actions.")
            self.sde = StateDependentNoise(self.actor.size, spec.actions.continuous, sde_period, net)
            self.noise_size = self.sde.noise_size

    def _distribution(self, features: Tensor, inputs: Tensors) -> tuple[Distribution, Tensor]:
        hidden = self.actor(features)
        distribution = self.head(hidden, inputs.get("mask"))
        if self.sde:
            distribution.log_std = self.sde.log_deviation(hidden.detach())
        return distribution, hidden

    def _draw(self, distribution: Distribution, hidden: Tensor, inputs: Tensors) -> Tensors:
        if not (self.sde and "noise" in inputs):
            return {"action": distribution.sample(inputs.get("noise"))}
        noise, state = self.sde(hidden, inputs, inputs["noise"])
        return {"action": distribution.sample(None) + noise, **state}

    def _run(self, inputs: Tensors) -> tuple[Distribution, Tensor, Tensor, Tensors]:
        inputs = self.readers(inputs)
        features, memory = self.features(inputs)
        distribution, hidden = self._distribution(features, inputs)
        if self.critic_features is not None:
            features, critic_memory = self.critic_features(inputs)
            memory = memory | critic_memory
        return distribution, hidden, self.critic(features)[..., 0], memory

    def forward(self, inputs: Tensors) -> tuple[Distribution, Tensor]:
        """The action distribution and the value."""
        distribution, _, value, _ = self._run(inputs)
        return distribution, value

    def distribution(self, inputs: Tensors) -> Distribution:
        return self._distribution(self.features(self.readers(inputs))[0], inputs)[0]

    def actor_parts(self) -> list[nn.Module]:
        return [self.features, self.actor, self.head, *filter(None, [self.sde])]

    def critic_parts(self) -> list[nn.Module]:
        """For training the two apart, in which case shared features are the actor's."""
        return [self.critic_features, self.critic] if self.critic_features else [self.critic]

    def output_layers(self) -> list[nn.Module]:
        """The parts that give the action's distribution and the value, as opposed to hidden features."""
        return [self.head, self.critic[-1], *filter(None, [self.sde])]

    def value(self, inputs: Tensors) -> Tensor:
        features, _ = (self.critic_features or self.features)(self.readers(inputs))
        return self.critic(features)[..., 0]

    def decide(self, inputs: Tensors) -> Tensors:
        features, memory = self.features(self.readers(inputs))
        return self._draw(*self._distribution(features, inputs), inputs) | memory

    @hot
    def explore(self, inputs: Tensors) -> Tensors:
        distribution, hidden, value, memory = self._run(inputs)
        drawn = self._draw(distribution, hidden, inputs)
        return drawn | memory | {"log_prob": distribution.log_prob(drawn["action"]), "value": value}
