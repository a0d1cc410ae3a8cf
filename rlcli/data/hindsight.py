"""Hindsight experience replay (Andrychowicz et al., 2017): a drawn window may get a goal that was reached."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlcli.data.ring import Ring

ACHIEVED, DESIRED = "obs.achieved_goal", "obs.desired_goal"
GoalReward = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Hindsight:
    def __init__(self, ring: Ring, strategy: str, share: float, reward: GoalReward) -> None:
        self._ring, self._strategy, self._share, self._reward = ring, strategy, share, reward
        # For each slot, the transitions of its episode before it, and those from it on: 0 while the episode lasts.
        self._before, self._left = np.zeros(ring.size, np.int32), np.zeros(ring.size, np.int32)

    def note(self, slots: np.ndarray, ended: np.ndarray) -> None:
        ring = self._ring
        for slot, earlier, is_last in zip(
            slots.tolist(), ring.shifted(slots, -1).tolist(), ended.tolist(), strict=True
        ):
            self._before[slot], self._left[slot] = self._before[earlier] + 1 if ring.usable[earlier] else 0, 0
            if is_last:
                self._close(slot)

    def _close(self, last: int) -> None:
        back = np.arange(min(self._before[last] + 1, self._ring.rows - 1))
        self._left[self._ring.shifted(np.array(last), -back)] = back + 1

    def cut(self, seats: np.ndarray) -> None:
        ring = self._ring
        for seat in np.flatnonzero(seats & ~ring.fresh):
            self._close((ring.heads[seat] - 1) % ring.rows * ring.seats + seat)

    def goals(self, slots: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A new goal for each slot, and whether it is to be used."""
        ring = self._ring
        to_head = (ring.heads[slots % ring.seats] - slots // ring.seats) % ring.rows
        last = np.where(self._left[slots], self._left[slots], to_head)
        # The start of an old episode may have been overwritten.
        earliest = {"future": 1, "final": last, "episode": 1 - np.minimum(self._before[slots], ring.rows - to_head - 1)}
        rows = rng.integers(earliest[self._strategy], last, endpoint=True)
        return ring.read(ACHIEVED, ring.shifted(slots, rows)), rng.random(len(slots)) < self._share

    def rewards(self, slots: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """What the transitions in `slots`, `[..., window, n]`, would have earned under their window's goal."""
        achieved = self._ring.read(ACHIEVED, self._ring.shifted(slots, 1))
        desired = np.broadcast_to(goals[:, None], achieved.shape)
        flat = (values.reshape(slots.size, *goals.shape[1:]) for values in (achieved, desired))
        return self._reward(*flat).reshape(slots.shape)

    def state(self) -> dict[str, Any]:
        return {"before": self._before[: self._ring.reach], "left": self._left[: self._ring.reach]}

    def restore(self, state: dict[str, Any]) -> None:
        self._before[: len(state["before"])], self._left[: len(state["left"])] = state["before"], state["left"]
