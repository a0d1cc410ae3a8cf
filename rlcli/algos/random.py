"""Uniformly random legal actions: the score to beat."""

import torch

from rlcli.algos.base import Algorithm
from rlcli.algos.config import AlgoConfig, Supports
from rlcli.base.settings import Size
from rlcli.data.batches import Rollout
from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.heads import Distribution, split_choices
from rlcli.nets.policy import Policy


class RandomConfig(AlgoConfig):
    n_steps: Size

    def ignored(self) -> dict[str, str]:
        return self.unless_neutral(["gamma", "standardize_obs", "standardize_reward"], "nothing is learned")


class RandomPolicy(Policy):
    """Without noise it takes the middle of a Box, and the first legal choice."""

    def decide(self, inputs: Tensors) -> Tensors:
        actions, example = self.spec.actions, inputs[next(iter(self.spec.leaves))]
        noise = inputs.get("noise", torch.full((example.shape[0], self.noise_size), 0.5, device=example.device))
        values, scores = noise.tensor_split([actions.continuous], -1)
        # The largest of some uniform numbers is a uniform choice.
        parts = split_choices(scores, actions, inputs.get("mask"))
        return {"action": Distribution(parts, 2 * values - 1 if actions.continuous else None).sample(None)}


class Random(Algorithm[RandomConfig, RandomPolicy]):
    Config = RandomConfig
    supports = Supports(memory=False, native=False)

    @classmethod
    def make_policy(cls, config: RandomConfig, net: NetConfig, spec: Spec) -> RandomPolicy:
        return RandomPolicy(spec, net, config.standardize_obs)

    @property
    def rollout_length(self) -> int:
        return self.config.n_steps

    def update(self, rollout: Rollout) -> dict[str, float]:
        return {}
