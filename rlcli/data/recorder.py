"""From env steps to a rollout, in each seat's own time."""

import numpy as np

from rlcli.base.state import State
from rlcli.data.batches import Rollout
from rlcli.envs.board import Seats
from rlcli.envs.spaces import Arrays

# Some seats, as an index into `[seat, ...]`; and their open transitions, as an index into `[time, seat, ...]`.
SeatIndex = slice | np.ndarray
Place = int | tuple[int | np.ndarray, np.ndarray]
_ALL = slice(None)


class Recorder:
    """A transition opens when a seat acts, and stays open, across rollouts too, until it is to act again or is done.

    In `lockstep` every seat acts on every step. All are then in the same row, which a slice reaches at a tenth of the
    cost of an array of indices.
    """

    def __init__(self, seats: Seats, lockstep: bool) -> None:
        self.seats, self._lockstep = seats, lockstep
        self._is_open = np.zeros(seats.count, bool)
        # The transitions that were still open when the last rollout ended, as `[seat, ...]`.
        self._carried: Arrays = {}

    def begin(self, length: int) -> None:
        self._length, self._time = length, 0
        # The row in which each seat's next transition goes.
        self._cursor = np.zeros(self.seats.count, np.intp)
        self._rollout = Rollout()
        flags = self._is_open
        self._allocate({"reward": self.seats.reward, "terminated": flags, "truncated": flags, "valid": flags})
        self._allocate({f"next.{name}": array for name, array in self.seats.inputs.items()})
        self._allocate(self._carried)
        for name, rows in self._carried.items():
            self._rollout[name][0] = rows

    def _allocate(self, examples: Arrays) -> None:
        for name, example in examples.items():
            if name not in self._rollout:
                self._rollout[name] = np.zeros((self._length, *example.shape), example.dtype)

    def _locate(self, mask: np.ndarray) -> tuple[Place, SeatIndex]:
        """Where these seats' open transitions are in the rollout, and the seats as an index."""
        seats = np.flatnonzero(mask)
        return (self._cursor[seats], seats), seats

    def open(self, decisions: Arrays, playing: np.ndarray) -> None:
        """Before an env step, with the policy's inputs and outputs. Only the seats in `playing` are recorded."""
        rollout = self._rollout
        if "action" not in rollout:
            self._allocate(decisions)
        if self._lockstep:
            for name, values in decisions.items():
                rollout[name][self._time] = values
        else:
            place, acting = self._locate(self.seats.acting & playing)
            for name, values in decisions.items():
                rollout[name][place] = values[acting]
            self._is_open[acting] = True

    def close(self, ended: np.ndarray | None) -> None:
        """After an env step. `ended` marks the seats whose episode it ended, if there are any."""
        seats, rollout = self.seats, self._rollout
        place: Place
        closing: SeatIndex
        if self._lockstep:
            place, closing = self._time, _ALL
            rollout["reward"][place] = seats.reward
        else:
            # A waiting seat adds up all that it earns until it is to act again.
            place, waiting = self._locate(self._is_open)
            rollout["reward"][place] += seats.reward[waiting]
            is_due = seats.acting if ended is None else seats.acting | ended
            place, closing = self._locate(self._is_open & is_due)
        for name, values in seats.inputs.items():
            rollout[f"next.{name}"][place] = values[closing]
        rollout["valid"][place] = True
        if ended is not None:
            rollout["terminated"][place] = seats.terminated[closing]
            rollout["truncated"][place] = seats.truncated[closing]
            self._keep_final_observations(ended)
        if not self._lockstep:
            self._is_open[closing] = False
            self._cursor[closing] += 1
        self._time += 1

    def _keep_final_observations(self, ended: np.ndarray) -> None:
        """The inputs of a seat whose episode has ended are already the next episode's."""
        place: Place
        finished: SeatIndex
        if self._lockstep:
            place, finished = (self._time, ended), ended
        else:
            place, finished = self._locate(self._is_open & ended)
        for name, values in self.seats.final.items():
            self._rollout[f"next.{name}"][place] = values[finished]

    def finish(self) -> Rollout:
        rollout, self._rollout = self._rollout, Rollout()
        self._carried = {}
        if not self._lockstep:
            place, waiting = self._locate(self._is_open)
            for name, values in rollout.items():
                self._carried[name] = np.zeros_like(values[0])
                self._carried[name][waiting] = values[place]
                values[place] = 0
        if self._time == self._length:
            return rollout
        return Rollout({name: values[: self._time] for name, values in rollout.items()})

    def drop(self, seats: np.ndarray) -> None:
        """Forget the open transitions of seats whose episode is lost."""
        self._is_open[seats] = False
        for values in self._carried.values():
            values[seats] = 0

    def state_dict(self) -> State:
        return {"open": self._is_open, "carried": self._carried}

    def load_state_dict(self, state: State) -> None:
        self._is_open, self._carried = state["open"], state["carried"]
