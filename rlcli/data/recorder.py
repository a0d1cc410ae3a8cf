"""From env steps to a rollout, in each seat's own time."""

import numpy as np

from rlcli.base.state import State
from rlcli.data.batches import Rollout
from rlcli.envs.board import Seats
from rlcli.envs.rows import as_records
from rlcli.envs.spaces import Arrays


class Recorder:
    """A transition opens when a seat acts, and stays open, across rollouts too, until it is to act again or is done.

    In `lockstep` every seat acts on every step. All are then in the same row, which a slice reaches at a tenth of the
    cost of an array of indices.
    """

    def __init__(self, seats: Seats, lockstep: bool) -> None:
        self.seats, self._lockstep = seats, lockstep
        self._next_inputs = {f"next.{name}": array for name, array in seats.inputs.items()}
        self._final_inputs = {f"next.{name}": array for name, array in seats.final.items()}
        self._is_open = np.zeros(seats.count, bool)
        # The transitions that were still open when the last rollout ended, as `[seat, ...]`.
        self._carried: Arrays = {}
        # The shape and type of each array that a rollout of this length has held, which the next one starts with.
        self._length = 0
        self._columns: dict[str, tuple[tuple[int, ...], np.dtype]] = {}

    def begin(self, length: int) -> None:
        if length != self._length:
            self._length, self._columns = length, {}
        self._time = 0
        self._rollout = Rollout({name: np.zeros(shape, dtype) for name, (shape, dtype) in self._columns.items()})
        if not self._rollout:
            flags = self._is_open
            self._allocate({"reward": self.seats.reward, "terminated": flags, "truncated": flags, "valid": flags})
            self._allocate(self._next_inputs)
        if not self._lockstep:
            # Where each seat's next transition goes, with time and seat as one axis.
            self._places = np.arange(self.seats.count)
            self._allocate(self._carried)
            for name, rows in self._carried.items():
                self._rollout[name][0] = rows

    def _allocate(self, examples: Arrays) -> None:
        for name, example in examples.items():
            if name not in self._rollout:
                self._columns[name] = (self._length, *example.shape), example.dtype
                self._rollout[name] = np.zeros(*self._columns[name])

    def _store(self, arrays: Arrays, mask: np.ndarray) -> None:
        """Copy the marked seats' rows of `arrays` into their open transitions."""
        (seats,) = mask.nonzero()
        places = self._places[seats]
        for name, values in arrays.items():
            column = self._rollout[name]
            if column.size:
                as_records(column, 2)[places] = as_records(values.astype(column.dtype, copy=False).take(seats, 0), 1)

    def open(self, decisions: Arrays, playing: np.ndarray) -> None:
        """Before an env step, with the policy's inputs and outputs. Only the seats in `playing` are recorded."""
        rollout = self._rollout
        if "action" not in rollout:
            self._allocate(decisions)
        if self._lockstep:
            for name, values in decisions.items():
                rollout[name][self._time] = values
        else:
            acting = self.seats.acting & playing
            self._store(decisions, acting)
            self._is_open |= acting

    def close(self, ended: np.ndarray | None) -> None:
        """After an env step. `ended` marks the seats whose episode it ended, if there are any."""
        if self._lockstep:
            self._close_all(ended)
        else:
            self._close_those_due(ended)
        self._time += 1

    def _close_all(self, ended: np.ndarray | None) -> None:
        seats, rollout, time = self.seats, self._rollout, self._time
        rollout["reward"][time] = seats.reward
        for name, values in self._next_inputs.items():
            rollout[name][time] = values
        if ended is not None:
            rollout["terminated"][time] = seats.terminated
            rollout["truncated"][time] = seats.truncated
            # The inputs of a seat whose episode has ended are already the next episode's.
            (finished,) = ended.nonzero()
            for name, values in self._final_inputs.items():
                rollout[name][time, finished] = values[finished]

    def _close_those_due(self, ended: np.ndarray | None) -> None:
        seats = self.seats
        # A waiting seat adds up all that it earns until it is to act again.
        (waiting,) = self._is_open.nonzero()
        as_records(self._rollout["reward"], 2)[self._places[waiting]] += seats.reward[waiting]
        closing = self._is_open & (seats.acting if ended is None else seats.acting | ended)
        self._store(self._next_inputs | {"valid": closing}, closing)
        if ended is not None:
            flags = {"terminated": seats.terminated, "truncated": seats.truncated}
            self._store(self._final_inputs | flags, closing & ended)
        self._is_open &= ~closing
        self._places += closing * seats.count

    def finish(self) -> Rollout:
        rollout, self._rollout = self._rollout, Rollout()
        self._carried = {}
        if self._lockstep:
            rollout["valid"][:] = True
        else:
            (waiting,) = self._is_open.nonzero()
            place = self._places[waiting] // self.seats.count, waiting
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
