"""Uniformly random legal actions: the score to beat."""

from typing import Any

import torch

from rlcli.algos.base import AlgoConfig, Algorithm, Supports
from rlcli.base.settings import Size
from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.heads import Distribution, masked
from rlcli.nets.policy import Policy


class RandomConfig(AlgoConfig):
    n_steps: Size


class RandomPolicy(Policy):
    """Without noise it takes the middle of a Box, and the first legal choice."""

    def decide(self, inputs: Tensors) -> Tensors:
        actions, example = self.spec.actions, inputs[self.readers.names[0]]
        noise = inputs.get("noise", torch.full((example.shape[0], self.noise_size), 0.5, device=example.device))
        values, scores = noise.tensor_split([actions.continuous], -1)
        parts = list(masked(scores, inputs.get("mask")).split(list(actions.choices), -1)) if actions.choices else []
        return {"action": Distribution(parts, 2 * values - 1 if actions.continuous else None).sample(None)}


class Random(Algorithm):
    Config = RandomConfig
    supports = Supports(memory=False, native=False)

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> RandomPolicy:
        return RandomPolicy(spec, net, config.standardize_obs)

    @property
    def rollout_length(self) -> int:
        return self.config.n_steps

    def update(self, batch: Arrays) -> dict[str, float]:
        return {}
