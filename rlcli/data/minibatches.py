"""Shuffled minibatches of one fixed shape from an on-policy batch."""

from collections.abc import Iterator

import numpy as np
import torch

from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Arrays

# Minibatches are gathered together up to this size, which spreads the cost of a call.
_BYTES_PER_GATHER = 1 << 18


def first_steps(batch: Arrays) -> np.ndarray:
    """Marks the rows that begin an episode, apart from row 0, whose memory is already right."""
    first = np.zeros_like(batch["valid"])
    first[1:] = (batch["terminated"] | batch["truncated"])[:-1]
    return first


class Minibatches:
    """Rows `[size, ...]`; or with `sequence_length`, sequences `[time, count, ...]` with the memory that each began on.

    Padding fills the last minibatch. `weight` is zero there, and sums to one, so `(weight * x).sum()` is a mean.
    """

    def __init__(self, batch: Arrays, size: int, sequence_length: int, device: torch.device) -> None:
        steps, seats = batch["valid"].shape
        self._is_sequence = bool(sequence_length)
        length = min(sequence_length or 1, steps, size)
        chunks = -(-steps // length)
        self._count = min(size // length, chunks * seats)

        def cut(values: np.ndarray) -> np.ndarray:
            """To `[chunk * seat, time, ...]`."""
            if steps % length:
                values = np.concatenate([values, np.zeros((-steps % length, *values.shape[1:]), values.dtype)])
            by_chunk = values.reshape(chunks, length, *values.shape[1:]).swapaxes(1, 2)
            return by_chunk.reshape(chunks * seats, length, *values.shape[2:])

        pieces = {name: cut(values) for name, values in batch.items()}
        self._valid = pieces.pop("valid").astype(np.float32)
        self._usable = np.flatnonzero(self._valid[:, 0])
        self._over_time = {name for name in pieces if self._is_sequence and not name.startswith("memory.")}
        self._data = {
            name: torch.as_tensor(values if name in self._over_time else values[:, 0], device=device)
            for name, values in pieces.items()
        }
        self._device, self._row_bytes = device, sum(values[0].nbytes for values in self._data.values())

    def epochs(self, count: int, rng: np.random.Generator) -> Iterator[Tensors]:
        if len(self._usable) <= self._count:
            # One minibatch holds everything, so its order is of no account.
            yield from [*self._split(self._usable)] * count
        else:
            for _ in range(count):
                yield from self._split(rng.permutation(self._usable))

    def _split(self, order: np.ndarray) -> Iterator[Tensors]:
        padded = np.resize(order, -(-len(order) // self._count) * self._count)
        weights = self._valid[padded]
        weights[len(order) :] = 0
        weights = weights.reshape(-1, self._count, weights.shape[1])
        weights /= weights.sum((1, 2), keepdims=True)
        weights = weights.swapaxes(1, 2) if self._is_sequence else weights[..., 0]
        rows = torch.as_tensor(padded.reshape(-1, self._count), device=self._device)
        together = max(_BYTES_PER_GATHER // (self._count * self._row_bytes), 1)
        shares = torch.as_tensor(np.ascontiguousarray(weights), device=self._device).split(together)
        for index, weight in zip(rows.split(together), shares, strict=True):
            columns = {"weight": weight}
            for name, values in self._data.items():
                gathered = values.index_select(0, index.flatten()).unflatten(0, index.shape)
                columns[name] = gathered.transpose(1, 2).contiguous() if name in self._over_time else gathered
            for minibatch in zip(*(column.unbind() for column in columns.values()), strict=True):
                yield dict(zip(columns, minibatch, strict=True))
