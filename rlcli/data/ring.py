"""The replay's storage: a ring of slots for each seat, in which every observation and frame is kept once.

A slot holds an observation, with the action and reward that followed it. The next observation is in the next slot.
Here is one seat's ring, with an episode of three steps and two steps of another:

    row          0     1     2     3     4     5     6     7
    observation  a0    a1    a2    a3    b0    b1    b2    .
    usable       yes   yes   yes   no    yes   yes   no    no
                                   final             head

`a3` is the first episode's final observation, and `b2` still waits for its action. Neither begins a transition, so
neither is `usable`. Of a stack of frames, a slot keeps only the newest, and the older frames of an episode's first
stack get unusable slots before it. That one flag thereby marks every place where a window of steps must stop: an
episode's end, the newest data and the oldest.
"""

import functools
import math
from collections.abc import Mapping

import numpy as np

from rlcli.base.state import Chunk, State
from rlcli.data.batches import Rollout
from rlcli.envs.spaces import Arrays, Spec

# The shape and type of each array in a slot.
Fields = dict[str, tuple[tuple[int, ...], np.dtype]]
Extras = Mapping[str, tuple[int, ...]]
_CHUNK_BYTES = 16 << 20


class Ring:
    """The seats' rings are interleaved: each array in `data` is indexed by `slot = row * seats + seat`."""

    def __init__(
        self, spec: Spec, memory_sizes: dict[str, int], seats: int, size: int, extras: Extras | None = None
    ) -> None:
        self.seats, self.rows = seats, size // seats
        self.size = self.rows * seats
        self.frames = frames_of(spec)
        # Counted from the end, since a batch has more axes in front.
        self._frame_axis = -3 if spec.frame_axis == 0 else -1
        self.inputs = [*spec.inputs, *memory_sizes]
        self.extras = list(extras or {})
        fields = fields_of(spec, memory_sizes, extras or {})
        self.data = {name: np.zeros((self.size, *shape), dtype) for name, (shape, dtype) in fields.items()}
        self.usable = np.zeros(self.size, bool)
        # For each seat: the row of its head, counted without wrapping, and whether it is between episodes.
        self.heads = np.zeros(seats, np.int64)
        self.fresh = np.ones(seats, bool)
        # All the transitions ever added.
        self.added = 0
        # A checkpoint saves the slots in chunks. A chunk's version is what `added` was when it last changed.
        self._chunk_size = max(_CHUNK_BYTES // bytes_per_slot(fields), 1)
        self._versions = np.zeros(math.ceil(self.size / self._chunk_size), np.int64)

    @property
    def reach(self) -> int:
        """The slots from here on have never been written."""
        return min((max(self.heads.tolist()) + 1) * self.seats, self.size)

    def shifted(self, slots: np.ndarray, rows: int | np.ndarray) -> np.ndarray:
        """The same seats' slots, `rows` later."""
        return (slots + rows * self.seats) % self.size

    def add(self, rollout: Rollout) -> tuple[np.ndarray, np.ndarray]:
        """Returns the slots that stopped being usable, and then those of the new transitions, in order of time."""
        valid = rollout.valid
        if self.seats == self.frames == 1 and (added := self._add_in_a_row(rollout)):
            return added
        ended = valid & rollout.ended
        first = valid & np.concatenate([self.fresh[None], ended[:-1]])
        # A transition takes one row. An episode's first takes more for its older frames, and its last one more for
        # the final observation. All of these are `[time, seat]`.
        rows_taken = (valid + first * (self.frames - 1) + ended).cumsum(0)
        own_rows = (self.heads + rows_taken - ended - 1) % self.rows
        slots = (own_rows * self.seats + np.arange(self.seats))[valid]
        self._write(rollout, slots, first)

        # The next observation has overwritten an old slot, and with it a frame of the stacks after that one.
        spoiled = self.shifted(slots[:, None], np.arange(1, self.frames + 1)).ravel()
        self.usable[spoiled] = False
        self.usable[slots] = True

        self.heads += rows_taken[-1]
        counts = valid.sum(0)
        self.fresh = np.where(counts, ended[counts - 1, np.arange(self.seats)], self.fresh)
        self.added += len(slots)
        written = self.shifted(slots[:, None], np.arange(1 - self.frames, 2))
        self._versions[written // self._chunk_size] = self.added
        return spoiled, slots

    def _add_in_a_row(self, rollout: Rollout) -> tuple[np.ndarray, np.ndarray] | None:
        """`add` by slices, for one seat in the middle of an episode. Its rollouts are often a single step."""
        steps, head = len(rollout.valid), self.heads.item()
        start = head % self.rows
        is_unbroken = not any([self.fresh.item(), *rollout.terminated.flat, *rollout.truncated.flat])
        # Valid rows come first, so the last one speaks for all.
        if not (is_unbroken and rollout.valid.item(-1) and start + steps < self.rows):
            return None
        slots, next_slots = slice(start, start + steps), slice(start + 1, start + steps + 1)
        for name, array in self.data.items():
            if name in self.inputs:
                array[next_slots] = rollout[f"next.{name}"][:, 0]
            else:
                array[slots] = rollout[name][:, 0]
        self.usable[slots] = True
        self.usable[start + steps] = False
        self.heads[0] = head + steps
        self.added += steps
        self._versions[start // self._chunk_size : (start + steps) // self._chunk_size + 1] = self.added
        written = np.arange(start, start + steps + 1)
        return written[1:], written[:-1]

    def _write(self, rollout: Rollout, slots: np.ndarray, first: np.ndarray) -> None:
        """Only an episode's first inputs are written as such. All others are there already, as the next inputs."""
        valid = rollout.valid
        next_slots, first_slots = self.shifted(slots, 1), slots[first[valid]]
        for name, array in self.data.items():
            if name not in self.inputs:
                array[slots] = rollout[name][valid]
            elif name == "obs" and self.frames > 1:
                array[next_slots] = np.split(rollout["next.obs"], self.frames, self._frame_axis)[-1][valid]
                newest_first = reversed(np.split(rollout["obs"][first], self.frames, self._frame_axis))
                for age, frame in enumerate(newest_first):
                    array[self.shifted(first_slots, -age)] = frame
            else:
                array[next_slots] = rollout[f"next.{name}"][valid]
                array[first_slots] = rollout[name][first]

    def cut(self, seats: np.ndarray) -> None:
        """These seats' open episodes won't go on, so keep their last observation from being overwritten."""
        self.heads += seats & ~self.fresh
        self.fresh |= seats

    def read(self, name: str, slots: np.ndarray) -> np.ndarray:
        """A stacked `obs` comes back as `[..., frame, *a frame's shape]`, for the step itself to join."""
        if name == "obs" and self.frames > 1:
            slots = self.shifted(slots[..., None], np.arange(1 - self.frames, 1))
        return self.data[name].take(slots, 0)

    def _read_chunk(self, index: int) -> Arrays:
        place = slice(index * self._chunk_size, min((index + 1) * self._chunk_size, self.reach))
        return {name: array[place] for name, array in self.data.items()}

    def state_dict(self) -> State:
        chunks = {
            str(index): Chunk(version, functools.partial(self._read_chunk, index))
            for index, version in enumerate(self._versions.tolist())
            if version
        }
        position = {"heads": self.heads, "fresh": self.fresh, "added": self.added, "chunk_size": self._chunk_size}
        return {"chunks": chunks, "usable": np.packbits(self.usable), **position}

    def load_state_dict(self, state: State) -> None:
        self.heads, self.fresh, self.added = state["heads"], state["fresh"], state["added"]
        self.usable = np.unpackbits(state["usable"], count=self.size).astype(bool)
        self._chunk_size = state["chunk_size"]
        self._versions = np.zeros(math.ceil(self.size / self._chunk_size), np.int64)
        for index, chunk in state["chunks"].items():
            self._versions[int(index)] = chunk.version
            start = int(index) * self._chunk_size
            for name, values in chunk.read().items():
                self.data[name][start : start + len(values)] = values


def frames_of(spec: Spec) -> int:
    """The frames into which the ring takes an observation apart. A stack of vectors is too small to be worth it."""
    return spec.stacked_frames if "obs" in spec.leaves and len(spec.leaves["obs"].shape) == 3 else 1


def fields_of(spec: Spec, memory_sizes: dict[str, int], extras: Extras) -> Fields:
    fields, floats = dict(spec.inputs), np.dtype(np.float32)
    if (frames := frames_of(spec)) > 1:
        stack, dtype = fields["obs"]
        frame = list(stack)
        frame[spec.frame_axis] //= frames
        fields["obs"] = tuple(frame), dtype
    fields |= {key: ((size,), floats) for key, size in memory_sizes.items()}
    fields |= {name: (shape, floats) for name, shape in extras.items()}
    return fields | {
        "action": ((spec.actions.size,), floats),
        "reward": ((), floats),
        "terminated": ((), np.dtype(bool)),
    }


def bytes_per_slot(fields: Fields) -> int:
    return sum(math.prod(shape) * dtype.itemsize for shape, dtype in fields.values())
