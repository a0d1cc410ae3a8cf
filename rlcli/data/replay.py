"""One replay for all: it draws windows from a ring, uniformly or by priority, with or without hindsight."""

from typing import Any

import numpy as np

from rlcli.data.hindsight import DESIRED, Hindsight
from rlcli.data.ring import Ring
from rlcli.data.sum_tree import SumTree
from rlcli.envs.spaces import Arrays

_PRIORITY_FLOOR = 1e-6


class Replay:
    """A sample has one row for each transition to learn from:

    - `action`, `mask`, `next.mask`, the ring's extras, and `weight`, which sums to at most one;
    - `rewards`, `[row, n_steps]`, which end in zeros after `steps` of them, and whether they `terminated`;
    - the inputs, and `next.*` for those `steps` later.

    With a `length` above 0, the rows are `burn_in + length` steps of each sequence, time first, and the inputs are
    `[time, sequence, ...]` instead: `n_steps` longer, with `memory.*` for their first step alone.
    """

    def __init__(
        self,
        ring: Ring,
        n_steps: int = 1,
        length: int = 0,
        burn_in: int = 0,
        prioritized: bool = False,
        hindsight: Hindsight | None = None,
    ) -> None:
        self.ring, self.n_steps, self.length, self.burn_in, self.hindsight = ring, n_steps, length, burn_in, hindsight
        self.priorities = SumTree(ring.size) if prioritized else None
        self._top_priority = 1.0

    @property
    def rows_per_sequence(self) -> int:
        return self.burn_in + self.length

    def add(self, batch: Arrays) -> None:
        spoiled, slots = self.ring.add(batch)
        if self.priorities:
            changed = np.concatenate([spoiled, slots])
            self.priorities.set(changed, self.ring.usable[changed] * self._top_priority)
        if self.hindsight:
            self.hindsight.note(slots, (batch["terminated"] | batch["truncated"])[batch["valid"]])

    def cut(self, seats: np.ndarray) -> None:
        if self.hindsight:
            self.hindsight.cut(seats)
        self.ring.cut(seats)

    def draw(self, count: int, rng: np.random.Generator, beta: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """Slots, and the importance weight of each."""
        if self.priorities:
            slots = self.priorities.draw((np.arange(count) + rng.random(count)) / count)
            weights = self.priorities.leaves[slots] ** -beta
            return slots, (weights / weights.max()).astype(np.float32)
        slots, reach = np.zeros(0, np.int64), self.ring.reach
        while len(slots) < count:
            drawn = rng.integers(reach, size=count + count // 4 + 8)
            slots = np.concatenate([slots, drawn[self.ring.usable[drawn]]])
        return slots[:count], np.ones(count, np.float32)

    def reprioritize(self, slots: np.ndarray, errors: np.ndarray, weight: np.ndarray, alpha: float) -> None:
        """A sequence's priority is its mean error."""
        counted = weight.reshape(-1, len(slots)) > 0
        means = (np.abs(errors).reshape(counted.shape) * counted).sum(0) / counted.sum(0)
        if self.priorities and np.isfinite(means).all():
            priorities = (means.astype(np.float64) + _PRIORITY_FLOOR) ** alpha
            self.priorities.set(slots, priorities)
            self._top_priority = max(self._top_priority, float(priorities.max()))

    def _unbroken(self, slots: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """For each slot, whether all those at `offsets` from it, up to each one, are transitions."""
        return np.logical_and.accumulate(self.ring.usable[self.ring.shifted(slots[..., None], offsets)], -1)

    def windows(self, slots: np.ndarray, importance: np.ndarray, rng: np.random.Generator) -> Arrays:
        ring = self.ring
        rows, weight = self._sequences(slots, importance, rng) if self.length else (slots, importance / len(slots))
        ahead = ring.shifted(rows[..., None], np.arange(self.n_steps))
        counted = np.logical_and.accumulate(ring.usable[ahead], -1)
        steps, rewards = counted.sum(-1), ring.data["reward"][ahead]
        later = ring.shifted(rows, steps)
        if self.length:
            span = ring.shifted(rows[0], np.arange(len(rows) + self.n_steps)[:, None])
            seen = {name: span[0] if name.startswith("memory.") else span for name in ring.inputs if name != "mask"}
        else:
            seen = {f"{when}{name}": at for when, at in (("", rows), ("next.", later)) for name in ring.inputs}
        inputs = {name: ring.read(name.removeprefix("next."), at) for name, at in seen.items()}
        if self.hindsight:
            goals, swapped = self.hindsight.goals(slots, rng)
            rewards = np.where(swapped[:, None], self.hindsight.rewards(ahead, goals), rewards)
            for name in {DESIRED, f"next.{DESIRED}"} & inputs.keys():
                np.copyto(inputs[name], goals, where=swapped.reshape(-1, *[1] * (goals.ndim - 1)))
        by_row = {"action": ring.read("action", rows), "rewards": rewards * counted, "steps": steps, "weight": weight}
        by_row["terminated"] = ring.data["terminated"][ring.shifted(later, -1)]
        by_row |= {name: ring.read(name, rows) for name in ring.extras}
        if "mask" in ring.inputs:
            by_row |= {"mask": ring.read("mask", rows), "next.mask": ring.read("mask", later)}
        return inputs | {name: values.reshape(rows.size, *values.shape[rows.ndim :]) for name, values in by_row.items()}

    def _sequences(self, slots: np.ndarray, importance: np.ndarray, rng: np.random.Generator) -> tuple[Any, Any]:
        """Each slot falls anywhere in its sequence, so that an episode's first steps are learned from too."""
        times = np.arange(self.rows_per_sequence)
        place = rng.integers(self.length, size=len(slots))
        back = np.minimum(self._unbroken(slots, -1 - times).sum(-1), place + self.burn_in)
        starts = self.ring.shifted(slots, -back)
        learned = self._unbroken(starts, times).T & (times[:, None] >= back - place)
        learned &= times[:, None] < back - place + self.length
        return self.ring.shifted(starts, times[:, None]), (learned * importance / learned.sum()).astype(np.float32)

    def state(self) -> dict[str, Any]:
        return {
            "ring": self.ring.state(),
            "priorities": self.priorities.leaves[: self.ring.reach] if self.priorities else None,
            "top_priority": self._top_priority,
            "hindsight": self.hindsight.state() if self.hindsight else None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.ring.restore(state["ring"])
        self._top_priority = state["top_priority"]
        if self.priorities:
            for slots in np.array_split(np.arange(len(state["priorities"])), 100):
                self.priorities.set(slots, state["priorities"][slots])
        if self.hindsight:
            self.hindsight.restore(state["hindsight"])
