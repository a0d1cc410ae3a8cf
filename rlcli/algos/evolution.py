"""What evolution strategies share: each copy of the env plays one episode with its own candidate's parameters."""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from rlcli.algos.base import Algorithm
from rlcli.algos.config import AlgoConfig, Supports, Task
from rlcli.base.errors import UsageError
from rlcli.base.settings import Hyperparameter, Size
from rlcli.data.batches import Rollout
from rlcli.engine.steps import Tensors, hot
from rlcli.envs.spaces import Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.heads import Distribution, split_choices
from rlcli.nets.layers import Mlp
from rlcli.nets.policy import Policy


class EvolutionConfig(AlgoConfig):
    max_episode_steps: Size
    alive_bonus_offset: Hyperparameter
    zero_policy: bool
    with_bias: bool
    squash_output: bool

    def ignored(self) -> dict[str, str]:
        return self.unless_neutral(["standardize_reward"], "evolution doesn't depend on the rewards' scale")


ConfigT = TypeVar("ConfigT", bound=EvolutionConfig)


class _Network(nn.Module):
    def __init__(self, policy: Policy, net: NetConfig) -> None:
        super().__init__()
        self.features = policy.make_features(net)
        self.mlp = Mlp(self.features.size, policy.hidden, net, policy.noise_size, gain=0.01)

    def forward(self, inputs: Tensors) -> tuple[Tensor, Tensors]:
        features, memory = self.features(inputs)
        return self.mlp(features), memory


class PopulationPolicy(Policy):
    """Its own parameters are the search's centre. In training, each seat acts by its row of `population`."""

    # `[seat, parameter]`
    population: Tensor

    def __init__(self, spec: Spec, net: NetConfig, config: EvolutionConfig) -> None:
        super().__init__(spec, net, config.standardize_obs)
        self.network, self.squashes = _Network(self, net), config.squash_output
        if not config.with_bias:
            for layer in self.network.mlp:
                if isinstance(layer, nn.Linear):
                    layer.register_parameter("bias", None)
        if config.zero_policy:
            for parameter in self.network.parameters():
                nn.init.zeros_(parameter)

    def _action(self, outputs: Tensor, inputs: Tensors) -> Tensor:
        actions = self.spec.actions
        values, scores = outputs.tensor_split([actions.continuous], -1)
        if self.squashes:
            values = values.tanh()
        choices = split_choices(scores, actions, inputs.get("mask"))
        return Distribution(choices, values if actions.continuous else None).sample(None)

    def decide(self, inputs: Tensors) -> Tensors:
        outputs, memory = self.network(self.preprocessor(inputs))
        return {"action": self._action(outputs, inputs), **memory}

    @hot
    def explore(self, inputs: Tensors) -> Tensors:
        shapes = {name: parameter.shape for name, parameter in self.network.named_parameters()}
        parts = self.population.split([shape.numel() for shape in shapes.values()], 1)
        parameters = {name: part.unflatten(1, shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}

        def run_one_seat(own_parameters: Tensors, own_inputs: Tensors) -> tuple[Tensor, Tensors]:
            return torch.func.functional_call(self.network, own_parameters, (own_inputs,))

        # Each seat is a batch of one row for its own network.
        batches = {name: values[:, None] for name, values in self.preprocessor(inputs).items()}
        outputs, memory = torch.vmap(run_one_seat)(parameters, batches)
        return {"action": self._action(outputs[:, 0], inputs), **{key: state[:, 0] for key, state in memory.items()}}


class Evolution(Algorithm[ConfigT, PopulationPolicy]):
    """Subclasses give `ask` and `tell`. The population has `env.n_envs` candidates."""

    supports = Supports(whole_episodes=True)
    # `[copy, parameter]`
    candidates: Tensor

    def __init__(self, config: ConfigT, task: Task) -> None:
        if task.copies % 2:
            raise UsageError(f"env.n_envs={task.copies} is the population of algo={config.name}: make it even.")
        super().__init__(config, task)
        self.register_buffer("candidates", torch.zeros(task.copies, len(self.centre)))
        self.policy.register_buffer("population", torch.zeros(task.seats, len(self.centre)), persistent=False)

    @classmethod
    def make_policy(cls, config: ConfigT, net: NetConfig, spec: Spec) -> PopulationPolicy:
        return PopulationPolicy(spec, net, config)

    @property
    def rollout_length(self) -> int:
        return self.config.max_episode_steps

    @property
    def centre(self) -> np.ndarray:
        return torch.cat([p.detach().reshape(-1) for p in self.policy.network.parameters()]).double().cpu().numpy()

    def ask(self) -> np.ndarray:
        """A row of parameters for each candidate."""
        raise NotImplementedError

    def tell(self, candidates: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        """Returns the new centre."""
        raise NotImplementedError

    def set_progress(self, progress: float) -> None:
        super().set_progress(progress)
        self.candidates.copy_(torch.as_tensor(self.ask()))
        self.policy.population.copy_(self.candidates.repeat_interleave(self.task.seats // self.task.copies, 0))

    @torch.no_grad()
    def update(self, rollout: Rollout) -> dict[str, float]:
        discounts = self.hp.now["gamma"] ** np.arange(len(rollout.reward))
        rewards = rollout.reward + self.hp.now["alive_bonus_offset"] * rollout.valid
        # A candidate's fitness is the mean discounted return of its copy's seats.
        fitness = (discounts @ rewards).reshape(self.task.copies, -1).mean(1)
        centre = torch.as_tensor(self.tell(self.candidates.double().cpu().numpy(), fitness))
        parameters = list(self.policy.network.parameters())
        for parameter, part in zip(parameters, centre.split([p.numel() for p in parameters]), strict=True):
            parameter.copy_(part.view(parameter.shape))
        return {
            "best_fitness": fitness.max(),
            "mean_fitness": fitness.mean(),
            "spread": self.candidates.std(0).mean().item(),
        }
