"""Hindsight experience replay (Andrychowicz et al., 2017): a drawn window may get a goal that was reached."""

from collections.abc import Callable

import numpy as np

from rlcli.base.state import State
from rlcli.data.ring import Ring
from rlcli.envs.spaces import Arrays

ACHIEVED, DESIRED = "obs.achieved_goal", "obs.desired_goal"
GoalReward = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Hindsight:
    def __init__(self, ring: Ring, strategy: str, share: float, reward: GoalReward) -> None:
        self._ring, self._strategy, self._share, self._reward = ring, strategy, share, reward
        # For each slot, the transitions of its episode that came before it.
        self._before = np.zeros(ring.size, np.int32)
        # For each slot, the transitions from it to its episode's end, or 0 while the episode lasts.
        self._left = np.zeros(ring.size, np.int32)

    def note(self, slots: np.ndarray, ended: np.ndarray) -> None:
        """Take in new transitions, in order of time."""
        previous_slots = self._ring.shifted(slots, -1)
        for slot, previous, is_last in zip(slots.tolist(), previous_slots.tolist(), ended.tolist(), strict=True):
            self._before[slot] = self._before[previous] + 1 if self._ring.usable[previous] else 0
            self._left[slot] = 0
            if is_last:
                self._end_episode(slot)

    def _end_episode(self, last: int) -> None:
        back = np.arange(min(self._before[last] + 1, self._ring.rows - 1))
        self._left[self._ring.shifted(np.array(last), -back)] = back + 1

    def cut(self, seats: np.ndarray) -> None:
        ring = self._ring
        for seat in np.flatnonzero(seats & ~ring.fresh):
            self._end_episode((ring.heads[seat] - 1) % ring.rows * ring.seats + seat)

    def relabel(
        self, slots: np.ndarray, window: np.ndarray, inputs: Arrays, rewards: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Give a share of the drawn slots a new goal in `inputs`, and return the rewards as they then would be."""
        goals = self._draw_goals(slots, rng)
        is_relabelled = rng.random(len(slots)) < self._share
        for name in {DESIRED, f"next.{DESIRED}"} & inputs.keys():
            np.copyto(inputs[name], goals, where=np.expand_dims(is_relabelled, tuple(range(1, goals.ndim))))
        return np.where(is_relabelled[:, None], self._rewards_under(window, goals), rewards)

    def _draw_goals(self, slots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each slot, a goal that its episode achieved. Places are counted in rows from the slot."""
        ring = self._ring
        to_head = (ring.heads[slots % ring.seats] - slots // ring.seats) % ring.rows
        latest = np.where(self._left[slots], self._left[slots], to_head)
        earliest: int | np.ndarray
        if self._strategy == "future":
            earliest = 1
        elif self._strategy == "final":
            earliest = latest
        else:
            # The start of an old episode may have been overwritten.
            earliest = 1 - np.minimum(self._before[slots], ring.rows - to_head - 1)
        return ring.read(ACHIEVED, ring.shifted(slots, rng.integers(earliest, latest, endpoint=True)))

    def _rewards_under(self, window: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """What the transitions in `window`, `[..., drawn slot, n_steps]`, would have earned under these goals."""
        achieved = self._ring.read(ACHIEVED, self._ring.shifted(window, 1))
        desired = np.broadcast_to(goals[:, None], achieved.shape)
        shape = window.size, *goals.shape[1:]
        return self._reward(achieved.reshape(shape), desired.reshape(shape)).reshape(window.shape)

    def state_dict(self) -> State:
        return {"before": self._before[: self._ring.reach], "left": self._left[: self._ring.reach]}

    def load_state_dict(self, state: State) -> None:
        self._before[: len(state["before"])] = state["before"]
        self._left[: len(state["left"])] = state["left"]
