"""One replay for all: it draws windows from a ring, uniformly or by priority, with or without hindsight."""

import functools

import numpy as np

from rlcli.base.state import State
from rlcli.data.batches import Rollout
from rlcli.data.hindsight import Hindsight
from rlcli.data.ring import Ring
from rlcli.data.sum_tree import SumTree
from rlcli.envs.spaces import Arrays

_PRIORITY_FLOOR = 1e-6
# Copying these is much quicker than making them, which counts when every env step draws a sample.
_ones = functools.lru_cache(8)(np.ones)


class Replay:
    """With a `length` above 0 it draws sequences of that many steps, after up to `burn_in` that only warm memory up."""

    def __init__(
        self,
        ring: Ring,
        n_steps: int = 1,
        length: int = 0,
        burn_in: int = 0,
        prioritized: bool = False,
        hindsight: Hindsight | None = None,
        is_saved: bool = True,
    ) -> None:
        self.ring, self.n_steps, self.length, self.burn_in, self.hindsight = ring, n_steps, length, burn_in, hindsight
        self.priorities = SumTree(ring.size) if prioritized else None
        self._top_priority = 1.0
        self._is_saved = is_saved

    @property
    def rows_per_sequence(self) -> int:
        return self.burn_in + self.length

    def add(self, rollout: Rollout) -> None:
        spoiled, slots = self.ring.add(rollout)
        if self.priorities:
            # A new transition gets the highest priority so far, and a spoiled slot none.
            changed = np.concatenate([spoiled, slots])
            self.priorities.set(changed, self.ring.usable[changed] * self._top_priority)
        if self.hindsight:
            self.hindsight.note(slots, rollout.ended[rollout.valid])

    def cut(self, seats: np.ndarray) -> None:
        """The episodes that are open in these seats will never go on."""
        if self.hindsight:
            self.hindsight.cut(seats)
        self.ring.cut(seats)

    def draw(self, count: int, rng: np.random.Generator, beta: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """Slots, and the importance weight of each."""
        if self.priorities:
            # Stratified: one from each of `count` equal parts of the total priority.
            slots = self.priorities.draw((np.arange(count) + rng.random(count)) / count)
            weights = self.priorities.leaves[slots] ** -beta
            return slots, (weights / weights.max()).astype(np.float32)
        slots = self._draw_usable(count, rng)
        while len(slots) < count:
            slots = np.concatenate([slots, self._draw_usable(count, rng)])
        return slots[:count], _ones(count, np.float32).copy()

    def _draw_usable(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Usually `count` or more. It draws a few more than that, as some won't be usable."""
        drawn = rng.integers(self.ring.reach, size=count + count // 4 + 8)
        return drawn.compress(self.ring.usable.take(drawn))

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
        """The flat form of a `ReplaySample` for these drawn slots."""
        ring = self.ring
        # `rows` are the slots to learn from: `[row]`, or `[time, sequence]`.
        if self.length:
            rows, weight = self._sequences(slots, importance, rng)
        else:
            rows, weight = slots, importance / len(slots)
        # Each row's window is its next `n_steps` transitions, or as many as its episode has so far.
        if self.n_steps == 1 and not self.length:
            # A drawn slot is always a transition.
            window, last_rows, steps = rows[:, None], rows, _ones(len(rows), np.int64).copy()
            in_window = None
        else:
            window = ring.shifted(rows[..., None], np.arange(self.n_steps))
            in_window = np.logical_and.accumulate(ring.usable[window], -1)
            steps = in_window.sum(-1)
            last_rows = ring.shifted(rows, steps - 1)
        next_rows = ring.shifted(last_rows, 1)

        inputs = self._sequence_inputs(rows) if self.length else self._transition_inputs(rows, next_rows)
        rewards = ring.read("reward", window)
        if self.hindsight:
            rewards = self.hindsight.relabel(slots, window, inputs, rewards, rng)
        by_row = {
            "action": ring.read("action", rows),
            "rewards": rewards if in_window is None else rewards * in_window,
            "steps": steps,
            "weight": weight,
            "terminated": ring.read("terminated", last_rows),
        }
        for name in ring.extras:
            by_row[f"extra.{name}"] = ring.read(name, rows)
        if "mask" in ring.inputs:
            by_row |= {"mask": ring.read("mask", rows), "next.mask": ring.read("mask", next_rows)}
        if self.length:
            by_row = {name: values.reshape(rows.size, *values.shape[2:]) for name, values in by_row.items()}
        return inputs | by_row

    def _transition_inputs(self, rows: np.ndarray, next_rows: np.ndarray) -> Arrays:
        names = [name for name in self.ring.inputs if name != "mask"]
        inputs = {name: self.ring.read(name, rows) for name in names}
        return inputs | {f"next.{name}": self.ring.read(name, next_rows) for name in names}

    def _sequence_inputs(self, rows: np.ndarray) -> Arrays:
        span = self.ring.shifted(rows[0], np.arange(len(rows) + self.n_steps)[:, None])  # [time, sequence]
        names = [name for name in self.ring.inputs if name != "mask"]
        return {name: self.ring.read(name, span[0] if name.startswith("memory.") else span) for name in names}

    def _sequences(
        self, slots: np.ndarray, importance: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """A sequence around each slot, and its rows' weights, both `[time, sequence]`.

        The slot falls anywhere in the part that is learned from, so that an episode's first steps are drawn too.
        """
        times = np.arange(self.rows_per_sequence)
        place_of_slot = rng.integers(self.length, size=len(slots))
        # A sequence starts no earlier than its episode, which may leave less burn-in, or none.
        steps_back = np.minimum(self._unbroken(slots, -1 - times).sum(-1), place_of_slot + self.burn_in)
        starts = self.ring.shifted(slots, -steps_back)
        first_learned = steps_back - place_of_slot
        is_learned = self._unbroken(starts, times).T
        is_learned = is_learned & (times[:, None] >= first_learned) & (times[:, None] < first_learned + self.length)
        weight = (is_learned * importance / is_learned.sum()).astype(np.float32)
        return self.ring.shifted(starts, times[:, None]), weight

    def state_dict(self) -> State | None:
        if not self._is_saved:
            return None
        return {
            "ring": self.ring.state_dict(),
            "priorities": self.priorities.leaves[: self.ring.reach] if self.priorities else None,
            "top_priority": self._top_priority,
            "hindsight": self.hindsight.state_dict() if self.hindsight else None,
        }

    def load_state_dict(self, state: State) -> None:
        self.ring.load_state_dict(state["ring"])
        self._top_priority = state["top_priority"]
        if self.priorities:
            # In parts, which bounds the memory that the tree's sums take.
            for slots in np.array_split(np.arange(len(state["priorities"])), 100):
                self.priorities.set(slots, state["priorities"][slots])
        if self.hindsight:
            self.hindsight.load_state_dict(state["hindsight"])
