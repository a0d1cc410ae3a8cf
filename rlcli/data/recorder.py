"""From env steps to transitions, in each seat's own time.

A batch maps names to arrays shaped `[time, seat, ...]`: the policy's inputs, each of them again as `next.*`, its
outputs, and `reward`, `terminated`, `truncated` and `valid`. A seat's valid rows come first, without gaps.
"""

from typing import Any

import numpy as np

from rlcli.envs.board import Seats
from rlcli.envs.spaces import Arrays

_ALL = slice(None)


class Recorder:
    """A transition opens when a seat acts, and stays open, across batches too, until it is to act again or is done."""

    def __init__(self, seats: Seats, lockstep: bool) -> None:
        self.seats, self._lockstep = seats, lockstep
        self._open = np.zeros(seats.count, bool)
        self._carried: Arrays = {}

    def begin(self, length: int) -> None:
        self._length, self._time = length, 0
        self._cursor = np.zeros(self.seats.count, np.intp)
        self._batch: Arrays = {}
        outcomes = {"reward": self.seats.reward, "terminated": self._open, "truncated": self._open, "valid": self._open}
        self._allocate(outcomes | {f"next.{name}": array for name, array in self.seats.inputs.items()} | self._carried)
        for name, rows in self._carried.items():
            self._batch[name][0] = rows

    def _allocate(self, examples: Arrays) -> None:
        for name, example in examples.items():
            if name not in self._batch:
                self._batch[name] = np.zeros((self._length, *example.shape), example.dtype)

    def _locate(self, mask: np.ndarray) -> tuple[Any, Any]:
        """Where these seats' open transitions are in the batch, and the seats as an index."""
        rows = np.flatnonzero(mask)
        return (self._cursor[rows], rows), rows

    def open(self, decisions: Arrays, playing: np.ndarray) -> None:
        if "action" not in self._batch:
            self._allocate(decisions)
        # In lockstep a slice stands for the same rows, at a tenth of the cost.
        at, rows = (self._time, _ALL) if self._lockstep else self._locate(self.seats.acting & playing)
        for name, values in decisions.items():
            self._batch[name][at] = values[rows]
        if not self._lockstep:
            self._open[rows] = True

    def close(self, ended: np.ndarray | None) -> None:
        """After an env step. `ended` marks the seats whose episode it ended, if there are any."""
        seats, batch = self.seats, self._batch
        if self._lockstep:
            at, rows = self._time, _ALL
            batch["reward"][at] = seats.reward
        else:
            at, rows = self._locate(self._open)
            batch["reward"][at] += seats.reward[rows]
            at, rows = self._locate(self._open & (seats.acting if ended is None else seats.acting | ended))
        for name, values in seats.inputs.items():
            batch[f"next.{name}"][at] = values[rows]
        batch["valid"][at] = True
        if ended is not None:
            batch["terminated"][at], batch["truncated"][at] = seats.terminated[rows], seats.truncated[rows]
            last, finished = ((at, ended), ended) if self._lockstep else self._locate(self._open & ended)
            for name, values in seats.final.items():
                batch[f"next.{name}"][last] = values[finished]
        if not self._lockstep:
            self._open[rows] = False
            self._cursor[rows] += 1
        self._time += 1

    def finish(self) -> Arrays:
        batch, self._batch, self._carried = self._batch, {}, {}
        if not self._lockstep:
            at, rows = self._locate(self._open)
            for name, values in batch.items():
                self._carried[name] = np.zeros_like(values[0])
                self._carried[name][rows], values[at] = values[at], 0
        return batch if self._time == self._length else {name: values[: self._time] for name, values in batch.items()}

    def drop(self, seats: np.ndarray) -> None:
        """Forget the open transitions of seats whose episode is lost."""
        self._open[seats] = False
        for values in self._carried.values():
            values[seats] = 0

    def state(self) -> dict[str, Any]:
        return {"open": self._open, "carried": self._carried}

    def restore(self, state: dict[str, Any]) -> None:
        self._open, self._carried = state["open"], state["carried"]
