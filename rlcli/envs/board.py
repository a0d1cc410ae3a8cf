"""The arrays that envs and the collector share, in this process or across workers."""

from typing import Any

import numpy as np

from rlcli.envs.layout import Group, Layout

_ALIGNMENT = 64


class _Carver:
    """Cuts arrays out of one buffer. Without a buffer it only measures."""

    def __init__(self, buffer: Any) -> None:
        self.buffer, self.used = buffer, 0

    def take(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        offset, size = self.used, int(np.prod(shape)) * np.dtype(dtype).itemsize
        self.used += -(-size // _ALIGNMENT) * _ALIGNMENT
        return np.zeros(shape, dtype) if self.buffer is None else np.ndarray(shape, dtype, self.buffer, offset)


class Seats:
    """One group's rows. The collector writes `action`; the envs write the rest at every step."""

    def __init__(self, group: Group, copies: int, carver: _Carver) -> None:
        self.group, self.spec = group, group.spec
        self.count = count = copies * len(group.agents)
        inputs = group.spec.inputs.items()
        # What each acting seat sees now, and what each seat whose episode has just ended saw last.
        self.inputs = {name: carver.take((count, *shape), dtype) for name, (shape, dtype) in inputs}
        self.final = {name: carver.take((count, *shape), dtype) for name, (shape, dtype) in inputs}
        self.action = carver.take((count, group.spec.actions.size), np.float32)
        self.reward = carver.take((count,), np.float32)
        self.terminated, self.truncated, self.acting = (carver.take((count,), bool) for _ in range(3))

    def rows(self, copies: int | range) -> slice:
        start, stop = (copies.start, copies.stop) if isinstance(copies, range) else (copies, copies + 1)
        return slice(start * len(self.group.agents), stop * len(self.group.agents))

    def describe(self, seat: int) -> str:
        copy, place = divmod(int(seat), len(self.group.agents))
        agent = self.group.agents[place]
        return f"copy {copy} of the env" + f" ({agent})" * (agent != "agent")


class Board:
    def __init__(self, layout: Layout, copies: int, buffer: Any = None) -> None:
        carver = _Carver(buffer)
        self.copies = copies
        self.groups = [Seats(group, copies, carver) for group in layout.groups]
        # The fraction of the run that is done, which schedules read at each reset.
        self.progress = carver.take((1,), np.float64)
        # The index of each copy's current episode.
        self.episode = carver.take((copies,), np.int64)
        # Set while a worker is inside a copy, to name the one that hangs or kills it.
        self.busy = carver.take((copies,), bool)
        self.size = carver.used
