"""Copying a Stable-Baselines3 policy's tensors into the rlcli policy of the same architecture."""

import re
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from rlcli.nets.actor_critic import ActorCritic
from rlcli.nets.continuous import SquashedPolicy
from rlcli.nets.encoders import Cnn, Encoder, Features
from rlcli.nets.policy import Policy
from rlcli.nets.q_values import QPolicy
from rlcli.zoo.rl_zoo.defaults import ON_POLICY, Q_LEARNING
from rlcli.zoo.rl_zoo.literals import Refusal
from rlcli.zoo.sb3.archive import Archive
from rlcli.zoo.sb3.inputs import LeafInput

# A layer's weight, `[outputs, inputs]`, and its bias.
Dense = tuple[Tensor, Tensor]
# The critics and targets of off-policy algorithms are no part of a policy. A shared extractor is saved three times.
_LEFT_BEHIND = re.compile(r"(critic|\w+_target|(pi_|vf_)?features_extractor)\.")


def _numbered(archive: Archive, prefix: str) -> list[str]:
    """The layers of an `nn.Sequential` that have weights, in order."""
    found = [re.fullmatch(rf"{re.escape(prefix)}\.(\d+)\.weight", name) for name in archive.weights]
    return [f"{prefix}.{index}" for index in sorted(int(match[1]) for match in found if match)]


def _q_network(archive: Archive) -> str:
    return "quantile_net" if archive.algo == "qrdqn" else "q_net"


def _layer_names(archive: Archive) -> tuple[list[str], list[str]]:
    """The actor's dense layers and the critic's, each ending in its output layer."""
    if archive.algo in ON_POLICY:
        # Before version 1.8 the two could share their first layers. Here each gets a copy.
        shared, actor, critic = (
            _numbered(archive, f"mlp_extractor.{part}_net") for part in ("shared", "policy", "value")
        )
        return [*shared, *actor, "action_net"], [*shared, *critic, "value_net"]
    if archive.algo in Q_LEARNING:
        return _numbered(archive, f"{_q_network(archive)}.{_q_network(archive)}"), []
    # TD3's `mu` is the whole actor. SAC's is the last layer, which with gSDE is followed by a clip.
    actor = [*_numbered(archive, "actor.latent_pi"), *(_numbered(archive, "actor.mu") or ["actor.mu"])]
    return actor, _numbered(archive, "critic.qf0")


def hidden_widths(archive: Archive) -> tuple[list[int], list[int]]:
    """The actor's and the critic's."""
    actor, critic = ([len(archive.weights[f"{name}.weight"]) for name in names[:-1]] for names in _layer_names(archive))
    return actor, critic


def goes_through_a_cnn(archive: Archive, leaf: str) -> bool:
    return any(name.endswith(f"features_extractor{_extractor_of(leaf)}.cnn.0.weight") for name in archive.weights)


def _extractor_of(leaf: str) -> str:
    """Where a leaf's CNN is, within the features extractor."""
    return "" if leaf == "obs" else f".extractors.{leaf.removeprefix('obs.')}"


class WeightCopier:
    """Takes each tensor by its name. `inputs` says how the first layer must change."""

    def __init__(self, archive: Archive, inputs: dict[str, LeafInput]) -> None:
        self._archive, self._inputs = archive, inputs
        self._unused = {name for name in archive.weights if not _LEFT_BEHIND.match(name)}

    @torch.no_grad()
    def copy_into(self, policy: Policy) -> None:
        actor, critic = _layer_names(self._archive)
        if isinstance(policy, ActorCritic):
            self._actor_critic(policy, actor, critic)
        elif isinstance(policy, QPolicy):
            self._q_policy(policy, actor)
        else:
            assert isinstance(policy, SquashedPolicy)
            self._squashed(policy, actor)
        if self._unused:
            raise Refusal(f"its policy has tensors that rlcli's lacks, such as {min(self._unused)}")
        if not all(tensor.isfinite().all() for tensor in policy.state_dict().values()):
            raise Refusal("its weights or statistics hold NaN or infinity")

    def _actor_critic(self, policy: ActorCritic, actor_names: list[str], critic_names: list[str]) -> None:
        # Before version 1.7 there was only the shared extractor.
        has_two = any(name.startswith("pi_features_extractor.") for name in self._archive.weights)
        for_actor, for_critic = (
            f"{role}_features_extractor" if has_two else "features_extractor" for role in ("pi", "vf")
        )
        actor = self._network(policy.features, for_actor, list(map(self._dense, actor_names)), "lstm_actor")
        critic_features = policy.critic_features or policy.features
        critic = self._network(critic_features, for_critic, list(map(self._dense, critic_names)), "lstm_critic")
        weight, bias = actor[-1]
        if set(policy.spec.actions.choices) == {2} and len(bias) == policy.spec.actions.size:
            # A Bernoulli's logit is that of a choice between two options, of which the first has a logit of 0.
            weight, bias = (torch.stack([torch.zeros_like(part), part], 1).flatten(0, 1) for part in (weight, bias))
        _fill([*policy.actor, policy.head.linear], [*actor[:-1], (weight, bias)])
        _fill(list(policy.critic), critic)
        if policy.sde:
            self._sde(policy.sde.log_std, "log_std")
        elif policy.head.log_std is not None:
            _copy(policy.head.log_std, self._take("log_std"))

    def _q_policy(self, policy: QPolicy, names: list[str]) -> None:
        network = policy.network
        extractor = f"{_q_network(self._archive)}.features_extractor"
        *hidden, last = self._network(network.features, extractor, list(map(self._dense, names)))
        # From `[quantile, action]` to `[action, quantile]`.
        weight, bias = (part.unflatten(0, (network.atoms, -1)).transpose(0, 1).flatten(0, 1) for part in last)
        _fill([*network.body, network.last], [*hidden, (weight, bias)])
        policy.epsilon.fill_(self._archive.data.get("exploration_rate", 0))

    def _squashed(self, policy: SquashedPolicy, names: list[str]) -> None:
        layers = list(map(self._dense, names))
        if policy.sde:
            self._sde(policy.sde.log_std, "actor.log_std")
        elif policy.stochastic:
            weight, bias = map(torch.cat, zip(layers[-1], self._dense("actor.log_std"), strict=True))
            layers[-1] = weight, bias
        layers = self._network(policy.features, "actor.features_extractor", layers)
        for own, (weight, bias) in zip(policy.actor.layers, layers, strict=True):
            # The actor is an ensemble of one.
            _copy(own.get_parameter("weight"), weight.t()[None])
            _copy(own.get_parameter("bias"), bias[None, None])

    def _sde(self, log_std: Tensor, name: str) -> None:
        """Without `full_std`, one column serves all the actions."""
        _copy(log_std, self._take(name).expand(-1, log_std.shape[1]))

    def _network(self, features: Features, extractor: str, layers: list[Dense], lstm: str = "") -> list[Dense]:
        """Fills `features`, and returns the layers as they must be to follow it."""
        encoder = features.encoder
        assert isinstance(encoder, Encoder)
        inputs = dict(self._inputs)
        for name, part in zip(encoder.names, encoder.parts, strict=True):
            if isinstance(part, Cnn):
                width = self._cnn(part, extractor + _extractor_of(name), inputs[name].scale)
                inputs[name] = LeafInput(np.arange(width), 1.0, np.zeros(width))
        if features.memory is None:
            return [_first_layer(layers[0], inputs, encoder.names), *layers[1:]]
        bias = self._take(f"{lstm}.bias_ih_l0") + self._take(f"{lstm}.bias_hh_l0")
        _fill(
            [features.memory.given], [_first_layer((self._take(f"{lstm}.weight_ih_l0"), bias), inputs, encoder.names)]
        )
        _copy(features.memory.recalled.weight, self._take(f"{lstm}.weight_hh_l0"))
        return layers

    def _cnn(self, cnn: Cnn, prefix: str, scale: float) -> int:
        """Returns the width of its output."""
        (weight, bias), *others = map(self._dense, _numbered(self._archive, f"{prefix}.cnn"))
        _fill(list(cnn.convolutions), [(weight * scale, bias), *others])
        # The last maps are flattened channel by channel there, and pixel by pixel here.
        channels = len(others[-1][1])
        weight, bias = self._dense(f"{prefix}.linear.0")
        _fill(list(cnn.dense), [(weight.unflatten(1, (channels, -1)).transpose(1, 2).flatten(1), bias)])
        return len(bias)

    def _dense(self, name: str) -> Dense:
        return self._take(f"{name}.weight"), self._take(f"{name}.bias")

    def _take(self, name: str) -> Tensor:
        if name not in self._archive.weights:
            raise Refusal(f"its policy lacks the tensor {name}")
        self._unused.discard(name)
        return self._archive.weights[name].double()


def _first_layer(layer: Dense, inputs: dict[str, LeafInput], own_order: Sequence[str]) -> Dense:
    """The layer that gives, on rlcli's features, what `layer` gives on the agent's."""
    weight, bias = layer
    widths = [len(leaf.order) for leaf in inputs.values()]
    if sum(widths) != weight.shape[1]:
        raise Refusal(f"its first layer takes {weight.shape[1]} values, but the env's observation gives {sum(widths)}")
    blocks = {}
    for (name, leaf), block in zip(inputs.items(), weight.split(widths, 1), strict=True):
        block = block[:, leaf.order]
        blocks[name], bias = block * leaf.scale, bias + block @ torch.as_tensor(leaf.offset)
    return torch.cat([blocks[name] for name in own_order], 1), bias


def _fill(modules: Sequence[nn.Module], layers: Sequence[Dense]) -> None:
    """Activations among the modules are passed over."""
    with_weights = [module for module in modules if isinstance(module, nn.Linear | nn.Conv2d)]
    for module, (weight, bias) in zip(with_weights, layers, strict=True):
        _copy(module.weight, weight)
        _copy(module.get_parameter("bias"), bias)


def _copy(own: Tensor, theirs: Tensor) -> None:
    if own.shape != theirs.shape:
        raise Refusal(f"it has a tensor shaped {tuple(theirs.shape)}, where this env needs {tuple(own.shape)}")
    own.copy_(theirs)
