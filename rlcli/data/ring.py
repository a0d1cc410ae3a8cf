"""The replay's storage: a ring of slots for each seat, in which every observation and frame is kept once.

A transition's next observation is in the next slot. So an episode of `n` steps takes `n + 1` slots, and the last, like
the slots that hold the earlier frames of its first stack, is not `usable` as a transition. That one flag thereby
marks every place where a window must stop: an episode's end, the newest data and the oldest.
"""

import functools
from typing import Any

import numpy as np

from rlcli.base.state import Chunk
from rlcli.envs.spaces import Arrays, Spec

Fields = dict[str, tuple[tuple[int, ...], np.dtype]]
_CHUNK_BYTES = 16 << 20


class Ring:
    """Slot `row * seats + seat` of each array in `data`. `extras` are the widths of the policy's outputs to keep."""

    def __init__(
        self, spec: Spec, memory_sizes: dict[str, int], seats: int, size: int, extras: dict[str, int] | None = None
    ) -> None:
        self.seats, self.rows = seats, size // seats
        self.size = self.rows * seats
        self.frames = frames_of(spec)
        self.inputs = [*spec.inputs, *memory_sizes]
        self.extras = extras or {}
        fields = fields_of(spec, memory_sizes | self.extras)
        self.data = {name: np.zeros((self.size, *shape), dtype) for name, (shape, dtype) in fields.items()}
        self.usable = np.zeros(self.size, bool)
        # For each seat, the rows passed so far, and whether its next transition begins an episode.
        self.heads, self.fresh = np.zeros(seats, np.int64), np.ones(seats, bool)
        self.added = 0
        self._chunk_size = max(_CHUNK_BYTES // bytes_per_slot(fields), 1)
        self._versions = np.zeros(-(-self.size // self._chunk_size), np.int64)

    @property
    def reach(self) -> int:
        """The slots from here on have never been written."""
        return min((int(self.heads.max()) + 1) * self.seats, self.size)

    def shifted(self, slots: np.ndarray, rows: Any) -> np.ndarray:
        return (slots + rows * self.seats) % self.size

    def add(self, batch: Arrays) -> tuple[np.ndarray, np.ndarray]:
        """Returns the slots that stopped being usable, and then those of the new transitions, in order of time."""
        valid = batch["valid"]
        ended = valid & (batch["terminated"] | batch["truncated"])
        first = valid & np.concatenate([self.fresh[None], ended[:-1]])
        passed = (valid + first * (self.frames - 1) + ended).cumsum(0)
        slots = ((self.heads + passed - ended - 1) % self.rows * self.seats + np.arange(self.seats))[valid]
        following, starting = self.shifted(slots, 1), slots[first[valid]]
        for name, array in self.data.items():
            if name not in self.inputs:
                array[slots] = batch[name][valid]
                continue
            width = array.shape[-1] if name == "obs" and self.frames > 1 else 0
            array[following] = batch[f"next.{name}"][..., -width:][valid] if width else batch[f"next.{name}"][valid]
            for age, part in enumerate(
                np.split(batch[name][first], self.frames, -1)[::-1] if width else [batch[name][first]]
            ):
                array[self.shifted(starting, -age)] = part
        spoiled = self.shifted(slots[:, None], np.arange(1, self.frames + 1)).ravel()
        self.usable[spoiled] = False
        self.usable[slots] = True
        self.heads += passed[-1]
        counts = valid.sum(0)
        self.fresh = np.where(counts, ended[counts - 1, np.arange(self.seats)], self.fresh)
        self.added += len(slots)
        self._versions[self.shifted(slots[:, None], np.arange(1 - self.frames, 2)) // self._chunk_size] = self.added
        return spoiled, slots

    def cut(self, seats: np.ndarray) -> None:
        """These seats' open episodes won't go on, so keep their last observation from being overwritten."""
        self.heads += seats & ~self.fresh
        self.fresh |= seats

    def read(self, name: str, slots: np.ndarray) -> np.ndarray:
        """A stacked `obs` comes back as `[..., frame, height, width, channel]`, for the step itself to join."""
        if name == "obs" and self.frames > 1:
            slots = self.shifted(slots[..., None], np.arange(1 - self.frames, 1))
        return self.data[name].take(slots, 0)

    def _piece(self, index: int) -> Arrays:
        place = slice(index * self._chunk_size, min((index + 1) * self._chunk_size, self.reach))
        return {name: array[place] for name, array in self.data.items()}

    def state(self) -> dict[str, Any]:
        versions = {index: version for index, version in enumerate(self._versions.tolist()) if version}
        chunks = {
            str(index): Chunk(version, functools.partial(self._piece, index)) for index, version in versions.items()
        }
        position = {"heads": self.heads, "fresh": self.fresh, "added": self.added, "chunk_size": self._chunk_size}
        return {"chunks": chunks, "usable": np.packbits(self.usable), **position}

    def restore(self, state: dict[str, Any]) -> None:
        self.heads, self.fresh, self.added, self._chunk_size = (
            state[k] for k in ("heads", "fresh", "added", "chunk_size")
        )
        self.usable = np.unpackbits(state["usable"], count=self.size).astype(bool)
        self._versions = np.zeros(-(-self.size // self._chunk_size), np.int64)
        for index, chunk in state["chunks"].items():
            self._versions[int(index)], start = chunk.version, int(index) * self._chunk_size
            for name, values in chunk.read().items():
                self.data[name][start : start + len(values)] = values


def frames_of(spec: Spec) -> int:
    """A stack of vectors is too small to be worth taking apart."""
    return spec.stacked_frames if "obs" in spec.leaves and len(spec.leaves["obs"].shape) == 3 else 1


def fields_of(spec: Spec, memory_sizes: dict[str, int]) -> Fields:
    fields, floats = dict(spec.inputs), np.dtype(np.float32)
    if (frames := frames_of(spec)) > 1:
        (*image, channels), dtype = fields["obs"]
        fields["obs"] = (*image, channels // frames), dtype
    fields |= {key: ((size,), floats) for key, size in memory_sizes.items()}
    return fields | {
        "action": ((spec.actions.size,), floats),
        "reward": ((), floats),
        "terminated": ((), np.dtype(bool)),
    }


def bytes_per_slot(fields: Fields) -> int:
    return sum(int(np.prod(shape)) * dtype.itemsize for shape, dtype in fields.values())
