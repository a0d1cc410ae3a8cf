"""The arrays that envs and the collector share, in this process or across workers."""

import math
import mmap
from collections.abc import Hashable

import numpy as np
from numpy.typing import DTypeLike

from rlcli.base.console import note_once
from rlcli.envs.apis import SOLO
from rlcli.envs.layout import Group, Layout
from rlcli.envs.misfits import Misfit

# Each array starts on a cache line of its own.
_ALIGNMENT = 64


class _Allocator:
    """Lays arrays out one after another in a buffer. Without one it makes ordinary arrays, and counts their bytes."""

    def __init__(self, buffer: mmap.mmap | None) -> None:
        self._buffer = buffer
        self.bytes_used = 0

    def array(self, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        offset = self.bytes_used
        size = math.prod(shape) * np.dtype(dtype).itemsize
        self.bytes_used += math.ceil(size / _ALIGNMENT) * _ALIGNMENT
        if self._buffer is None:
            return np.zeros(shape, dtype)
        return np.ndarray(shape, dtype, self._buffer, offset)


class Seats:
    """One group's rows, one for each seat. The collector writes `action`; the envs write the rest at every step."""

    def __init__(self, group: Group, copies: int, allocator: _Allocator) -> None:
        self.group = group
        self.spec = group.spec
        self.count = copies * len(group.agents)
        inputs = group.spec.inputs.items()
        # What each acting seat sees now: [seats, ...] for each input.
        self.inputs = {name: allocator.array((self.count, *shape), dtype) for name, (shape, dtype) in inputs}
        # What each seat whose episode has just ended saw last, in the same shapes.
        self.final = {name: allocator.array((self.count, *shape), dtype) for name, (shape, dtype) in inputs}
        # [seats, action size]
        self.action = allocator.array((self.count, group.spec.actions.size), np.float32)
        # The outcome of the latest step: [seats] each.
        self.reward = allocator.array((self.count,), np.float32)
        self.terminated = allocator.array((self.count,), bool)
        self.truncated = allocator.array((self.count,), bool)
        # Whether the next step needs an action from the seat: [seats].
        self.acting = allocator.array((self.count,), bool)

    def rows(self, copies: int | range) -> slice:
        """The seats of one copy, or of several in a row."""
        agents = len(self.group.agents)
        if isinstance(copies, range):
            return slice(copies.start * agents, copies.stop * agents)
        return slice(copies * agents, (copies + 1) * agents)

    def agent_of(self, seat: int) -> Hashable:
        return self.group.agents[seat % len(self.group.agents)]

    def write_final(self, seat: int, observation: object, info: object, terminated: bool) -> None:
        """Write what a seat saw as its episode ended. If the env gave nothing, what it saw before stands in."""
        if observation is not None:
            try:
                self.spec.write(self.final, seat, observation, info, needs_mask=False)
                return
            except Misfit:
                # A window that runs off the end of its data is common, and a terminal state has no value to learn.
                if not terminated:
                    raise
                note_once("Warning: an episode's terminal observation broke its space, so the one before stands in.")
        for name, final in self.final.items():
            final[seat] = self.inputs[name][seat]

    def describe(self, seat: int) -> str:
        """A seat, as a message names it."""
        copy, place = divmod(int(seat), len(self.group.agents))
        agent = self.group.agents[place]
        if agent == SOLO:
            return f"copy {copy} of the env"
        return f"copy {copy} of the env ({agent})"


class Board:
    """Every group's seats. Boards that are made over the same mapped file share their arrays."""

    def __init__(self, layout: Layout, copies: int, buffer: mmap.mmap | None = None) -> None:
        allocator = _Allocator(buffer)
        self.copies = copies
        self.groups = [Seats(group, copies, allocator) for group in layout.groups]
        # The fraction of the run that is done, which schedules read at each reset: [1].
        self.progress = allocator.array((1,), np.float64)
        # The index of each copy's current episode: [copies].
        self.episode = allocator.array((copies,), np.int64)
        # Set while a worker is inside a copy, to name the one that hangs or kills it: [copies].
        self.busy = allocator.array((copies,), bool)
        # The bytes that a buffer for this board needs.
        self.size = allocator.bytes_used
