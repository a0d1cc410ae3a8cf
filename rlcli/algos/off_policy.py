"""What algorithms that learn from a replay share: filling it, drawing from it, and n-step targets."""

import functools
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from rlcli.algos.base import AlgoConfig, Algorithm, Keys, Task, averaged
from rlcli.base.errors import UsageError
from rlcli.base.machine import total_memory
from rlcli.base.settings import Count, FractionSchedule, LowerCase, NonNegativeSchedule, Size
from rlcli.data.hindsight import ACHIEVED, DESIRED, Hindsight
from rlcli.data.replay import Replay
from rlcli.data.ring import Ring, bytes_per_slot, fields_of, frames_of
from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Arrays, brief
from rlcli.nets.memory import Memory
from rlcli.nets.policy import Policy

# Minibatches are drawn together up to this size, which spreads the cost of a draw.
_BYTES_PER_DRAW = 1 << 20


class OffPolicyConfig(AlgoConfig):
    learning_rate: NonNegativeSchedule
    buffer_size: Size
    learning_starts: Count
    batch_size: Size
    train_freq: Size
    gradient_steps: Annotated[int, Field(ge=-1)]
    tau: FractionSchedule
    n_steps: Size
    prioritized: bool
    priority_alpha: FractionSchedule
    priority_beta: FractionSchedule
    her: Annotated[Literal["future", "final", "episode"] | None, LowerCase]
    n_sampled_goal: Size
    burn_in: Count
    save_replay: bool

    adjustable: ClassVar[Keys] = (
        "learning_starts",
        "batch_size",
        "train_freq",
        "gradient_steps",
        "n_steps",
        "save_replay",
    )


class View:
    """A sample through one network's features: a row for each transition, `now` and at its n-th step `later`."""

    def __init__(self, policy: Policy, features: nn.Module, batch: Tensors) -> None:
        self._policy, self._features, self._batch = policy, features, batch
        self._is_sequence = f"next.{policy.readers.names[0]}" not in batch

    def _encoded(self, prefix: str) -> Tensor:
        policy, batch = self._policy, self._batch
        inputs = {name: batch[prefix + name] for name in policy.readers.names}
        if frames_of(policy.spec) > 1:
            inputs["obs"] = inputs["obs"].movedim(-4, -2).flatten(-2)
        if self._is_sequence:
            example = inputs[policy.readers.names[0]]
            inputs |= {name: state for name, state in batch.items() if name.startswith("memory.")}
            inputs["first"] = torch.zeros(example.shape[:2], dtype=torch.bool, device=example.device)
        return self._features(policy.readers(inputs))[0]

    @functools.cached_property
    def _sequences(self) -> Tensor:
        return self._encoded("")

    @functools.cached_property
    def now(self) -> Tensor:
        return self._sequences.flatten(0, 1)[: len(self._batch["steps"])] if self._is_sequence else self._encoded("")

    @functools.cached_property
    def later(self) -> Tensor:
        if not self._is_sequence:
            return self._encoded("next.")
        steps = self._batch["steps"]
        rows = torch.arange(len(steps), device=steps.device) + steps * self._sequences.shape[1]
        return self._sequences.flatten(0, 1).index_select(0, rows)


@torch.no_grad()
def follow(target: nn.Module, source: nn.Module, tau: Tensor) -> None:
    """Move a target network a fraction `tau` of the way to its source."""
    for old, new in zip(target.parameters(), source.parameters(), strict=True):
        old.lerp_(new, tau)


def quantile_huber(quantiles: Tensor, targets: Tensor) -> Tensor:
    """The quantile regression loss of each of `[..., quantile]`, averaged over `[..., target]`."""
    count = quantiles.shape[-1]
    midpoints = (torch.arange(count, device=quantiles.device)[:, None] + 0.5) / count
    errors = targets[..., None, :] - quantiles[..., None]
    return ((midpoints - (errors < 0).float()).abs() * huber(errors)).mean(-1)


def huber(errors: Tensor) -> Tensor:
    return torch.where(errors.abs() > 1, errors.abs() - 0.5, 0.5 * errors.square())


class OffPolicy(Algorithm):
    """Subclasses give `learn`, a hot step from a sample to metrics and each row's `error`, and may give `noise`."""

    def __init__(self, config: Any, task: Task, sequences: bool = False, extras: dict[str, int] | None = None) -> None:
        super().__init__(config, task)
        # Env steps and gradient steps so far.
        self.counts = {"steps": 0, "updates": 0}
        self.replay = self._make_replay(sequences or task.net.memory is not None, extras or {})

    def _make_replay(self, sequences: bool, extras: dict[str, int]) -> Replay:
        config, task, memory = self.config, self.task, self.policy.memory_sizes(Memory)
        self._slot_bytes = bytes_per_slot(fields_of(task.spec, memory | extras))
        if (needed := config.buffer_size * self._slot_bytes) > 0.9 * total_memory():
            raise UsageError(
                f"A replay of algo.buffer_size={config.buffer_size:,} needs {needed / 1e9:,.1f} GB, and this machine "
                f"has {total_memory() / 1e9:.1f} GB. Lower algo.buffer_size, or make the observations smaller."
            )
        length = min(self.net.sequence_length, config.batch_size) if sequences else 0
        least = 2 * task.seats * (config.train_freq * (frames_of(task.spec) + 1) + config.n_steps)
        if config.buffer_size < least:
            raise UsageError(f"algo.buffer_size={config.buffer_size} can't hold two rollouts. Raise it to {least}.")
        ring = Ring(task.spec, memory, task.seats, config.buffer_size, extras)
        hindsight = None
        if config.her:
            if not {ACHIEVED, DESIRED} <= task.spec.leaves.keys() or task.goal_reward is None:
                raise UsageError(
                    "algo.her needs a goal env: one with a compute_reward method, and achieved_goal and desired_goal "
                    f"in a Dict observation. This one has {brief(task.spec.observation_space)}."
                )
            hindsight = Hindsight(ring, config.her, 1 - 1 / (config.n_sampled_goal + 1), task.goal_reward)
        return Replay(ring, config.n_steps, length, config.burn_in if memory else 0, config.prioritized, hindsight)

    @property
    def rollout_length(self) -> int:
        return self.config.train_freq

    @property
    def is_warming_up(self) -> bool:
        return self.counts["steps"] < self.config.learning_starts

    @property
    def caveat(self) -> str | None:
        return None if self.config.save_replay else "algo.save_replay=false leaves the replay out of checkpoints"

    def updates_per_rollout(self) -> int:
        steps = self.config.gradient_steps
        return self.config.train_freq * self.task.copies if steps < 0 else steps

    def lose_episodes(self, seats: np.ndarray) -> None:
        self.replay.cut(seats)

    def noise(self, rows: int) -> Arrays:
        """The random numbers that one call of `learn` takes."""
        return {}

    def learn(self, batch: Tensors) -> Tensors:
        raise NotImplementedError

    def gradient_step(self, batch: Tensors) -> Tensors:
        return self.learn(batch)

    def update(self, batch: Arrays) -> dict[str, float]:
        self.replay.add(batch)
        self.counts["steps"] += self.rollout_length * self.task.copies
        # A resume without the replay has to fill it again.
        if self.is_warming_up or self.replay.ring.added < min(self.config.learning_starts, self.config.batch_size):
            return {}
        reports = []
        for slots, sample in self._samples(self.updates_per_rollout()):
            self.counts["updates"] += 1
            reports.append(self.gradient_step(self.tensors(sample | self.noise(len(sample["steps"])))))
            errors = reports[-1].pop("error")
            if self.config.prioritized:
                self.replay.reprioritize(
                    slots, errors.detach().cpu().numpy(), sample["weight"], self.hp.now["priority_alpha"]
                )
        return averaged(reports)

    def _samples(self, count: int) -> Iterator[tuple[np.ndarray, Arrays]]:
        replay = self.replay
        size = max(self.config.batch_size // (replay.length or 1), 1)
        is_plain = not (replay.priorities or replay.length)
        together = max(_BYTES_PER_DRAW // (size * self._slot_bytes), 1) if is_plain else 1
        for done in range(0, count, together):
            parts = min(together, count - done)
            slots, importance = replay.draw(parts * size, self.rng, self.hp.now["priority_beta"])
            drawn = replay.windows(slots, importance * parts, self.rng)
            for start in range(0, parts * size, size):
                yield slots, {name: rows[start : start + size] for name, rows in drawn.items()} if is_plain else drawn

    def view(self, features: nn.Module, batch: Tensors) -> View:
        return View(self.policy, features, batch)

    def reward_and_discount(self, batch: Tensors) -> tuple[Tensor, Tensor]:
        """The discounted sum of each row's rewards, and the factor on the value that follows them."""
        rewards, gamma = self.scale_reward(batch["rewards"]), self.hp.gamma
        summed = (rewards * gamma ** torch.arange(rewards.shape[1], device=rewards.device)).sum(1)
        return summed, gamma ** batch["steps"] * ~batch["terminated"]

    def get_extra_state(self) -> dict[str, Any]:
        replay = self.replay.state() if self.config.save_replay else None
        return super().get_extra_state() | {"counts": self.counts, "replay": replay}

    def set_extra_state(self, state: Any) -> None:
        super().set_extra_state(state)
        self.counts = state["counts"]
        if state["replay"]:
            self.replay.restore(state["replay"])
