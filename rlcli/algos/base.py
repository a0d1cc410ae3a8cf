"""What every algorithm is: a module that holds a policy and learns from batches."""

import functools
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from rlcli.base.errors import UsageError
from rlcli.base.schedule import Schedule
from rlcli.base.settings import FractionSchedule, Settings, Text
from rlcli.data.hindsight import GoalReward
from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.policy import Policy
from rlcli.nets.readers import Moments

Keys = tuple[str, ...]


class AlgoConfig(Settings):
    name: Text
    target: Text = Field(alias="_target_")
    gamma: FractionSchedule
    standardize_obs: bool
    standardize_reward: bool

    # Keys that a resumed run may change, beside the hyperparameters.
    adjustable: ClassVar[Keys] = ()
    # Has no effect. It is declared so that a subclass which sets it still loads.
    outside_steps: ClassVar[Keys] = ()


class StateDependentExploration(Settings):
    use_sde: bool
    sde_sample_freq: Annotated[int, Field(ge=-1)]

    def sde_period(self, rollout_length: int) -> int:
        """The steps that one draw of gSDE's noise lasts, or 0 without gSDE."""
        return self.use_sde * (self.sde_sample_freq if self.sde_sample_freq > 0 else rollout_length)


@dataclass(frozen=True)
class Supports:
    """What an algorithm can take. `actions` holds any of `discrete`, `continuous` and `mixed` (several choices)."""

    actions: tuple[str, ...] = ("discrete", "continuous", "mixed")
    memory: bool = True
    native: bool = True
    global_state: bool = False
    # A rollout is one whole episode of each copy, cut at `rollout_length` steps.
    whole_episodes: bool = False
    # Whether it can learn from rollouts that a slightly older policy played.
    lagging_actors: bool = False
    # The number of agents that it needs, if it needs any one number.
    players: int | None = None


@dataclass(frozen=True)
class Task:
    """What one learner is set: the seats of one group."""

    spec: Spec
    net: NetConfig
    seats: int
    copies: int
    steps: int
    rng: np.random.Generator
    # A goal env's reward for batches of achieved and desired goals.
    goal_reward: GoalReward | None = None
    # The episodes of `algo.dataset`.
    demonstrations: list[Arrays] = field(default_factory=list)
    # The policy's state to start from, as `init` names it.
    initial_weights: Tensors | None = None


class Hyperparameters(nn.Module):
    """A config's schedulable numbers as tensors, so that changing one needs no new build."""

    def __init__(self, config: Settings) -> None:
        super().__init__()
        self.schedules = {name: value for name, value in config if isinstance(value, Schedule)}
        self.now = {name: schedule.start for name, schedule in self.schedules.items()}
        self.moving = [name for name, schedule in self.schedules.items() if schedule.start != schedule.end]
        for name, value in self.now.items():
            # Not saved: after loading, the config sets them again.
            self.register_buffer(name, torch.tensor(value), persistent=False)

    def __getattr__(self, name: str) -> Tensor:
        return super().__getattr__(name)  # type: ignore[return-value]

    def set_progress(self, progress: float) -> None:
        for name in self.moving:
            self.now[name] = self.schedules[name].at(progress)
            getattr(self, name).fill_(self.now[name])


class RewardScaler(nn.Module):
    """Divides rewards by the running deviation of the discounted return."""

    returns: Tensor

    def __init__(self, seats: int) -> None:
        super().__init__()
        self.moments = Moments(())
        self.register_buffer("returns", torch.zeros(seats))

    def observe(self, batch: Arrays, gamma: float) -> None:
        keep = np.where(batch["valid"], gamma * ~(batch["terminated"] | batch["truncated"]), 1).astype(np.float32)
        returns, carried = batch["reward"].copy(), self.returns.cpu().numpy()
        for row, factor in zip(returns, keep, strict=True):
            row += carried
            carried = row * factor
        self.returns.copy_(torch.as_tensor(carried))
        self.moments.observe(returns[batch["valid"]])

    def forward(self, rewards: Tensor) -> Tensor:
        return self.moments.scaled(rewards)


def _start_from(policy: Policy, weights: Tensors) -> None:
    own, theirs = (
        {name: tuple(tensor.shape) for name, tensor in state.items()} for state in (policy.state_dict(), weights)
    )
    for name in own | theirs:
        if own.get(name) != theirs.get(name):
            raise UsageError(
                f"init doesn't fit this run: {name} is {theirs.get(name, 'absent')} there, and "
                f"{own.get(name, 'absent')} here. Both need the same kind of policy, net.* and algo.standardize_obs."
            )
    policy.load_state_dict(weights)


class Algorithm(nn.Module):
    """Subclasses give `Config`, `make_policy`, `rollout_length` and `update`. `state_dict()` is their checkpoint."""

    Config: ClassVar[type[AlgoConfig]] = AlgoConfig
    supports: ClassVar[Supports] = Supports()

    def __init__(self, config: Any, task: Task) -> None:
        super().__init__()
        self.config, self.net, self.task, self.rng = config, task.net, task, task.rng
        self.hp = Hyperparameters(config)
        self.policy: Any = self.make_policy(config, task.net, task.spec)
        if task.initial_weights:
            _start_from(self.policy, task.initial_weights)
        self.scale_reward = RewardScaler(task.seats) if config.standardize_reward else nn.Identity()

    @classmethod
    def make_policy(cls, config: Any, net: NetConfig, spec: Spec) -> Policy:
        raise NotImplementedError

    @property
    def rollout_length(self) -> int:
        """The steps that each copy takes between updates. With 0 it collects nothing, and steps count updates."""
        raise NotImplementedError

    def updates_per_rollout(self) -> float:
        """Roughly how many gradient steps `update` takes, from which `engine=auto` judges whether a build pays."""
        return 1

    def update(self, batch: Arrays) -> dict[str, float]:
        """Learn from one rollout, laid out as `data.recorder` says. Returns metrics."""
        raise NotImplementedError

    def set_progress(self, progress: float) -> None:
        """Before each rollout, with the fraction of the run that is done."""
        self.hp.set_progress(progress)

    @property
    def caveat(self) -> str | None:
        """Why a resume won't be exact, if it won't."""
        return None

    def lose_episodes(self, seats: np.ndarray) -> None:
        """After an inexact resume: the episodes open in these seats will never go on."""

    def learn_from(self, batch: Arrays) -> dict[str, float]:
        if not batch["valid"].any():
            return {}
        self.policy.readers.observe(batch)
        if isinstance(self.scale_reward, RewardScaler):
            self.scale_reward.observe(batch, self.hp.now["gamma"])
        return self.update(batch)

    @property
    def device(self) -> torch.device:
        return self.hp.gamma.device

    def tensors(self, arrays: Arrays) -> Tensors:
        device = self.device
        convert = torch.from_numpy if device.type == "cpu" else functools.partial(torch.as_tensor, device=device)
        return {name: convert(values) for name, values in arrays.items()}

    def get_extra_state(self) -> dict[str, Any]:
        return {"rng": self.rng.bit_generator.state}

    def set_extra_state(self, state: Any) -> None:
        self.rng.bit_generator.state = state["rng"]


def averaged(reports: list[Tensors]) -> dict[str, float]:
    """The mean of each metric over several steps."""
    values: dict[str, list[float]] = {}
    for report in reports:
        for name, value in report.items():
            values.setdefault(name, []).append(value.item())
    return {name: sum(own) / len(own) for name, own in values.items()}
