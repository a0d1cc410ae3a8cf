"""Shuffled minibatches of one fixed shape from a rollout."""

import math
from collections.abc import Iterator

import numpy as np
import torch

from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Arrays

# Minibatches are gathered together up to this size, which spreads the cost of a call.
_BYTES_PER_GATHER = 1 << 18


class Minibatches:
    """Cuts `columns`, each `[time, seat, ...]`, into pieces, and deals them out about `size` rows at a time.

    A piece is one row. With a `sequence_length` it is that many steps of one seat, with the memory that they began on.
    A hot step is built for one shape, so the last minibatch is filled with padding, whose `weight` is zero.
    """

    def __init__(
        self, columns: Arrays, valid: np.ndarray, size: int, sequence_length: int, device: torch.device
    ) -> None:
        steps, seats = valid.shape
        self._is_sequence = sequence_length > 0
        length = min(sequence_length, steps, size) if self._is_sequence else 1
        self._pieces_per_minibatch = min(size // length, math.ceil(steps / length) * seats)
        self._valid = _cut(valid, length).astype(np.float32)
        # A seat's valid rows come first, so a piece that doesn't start on one has none.
        self._usable = np.flatnonzero(self._valid[:, 0])
        self._over_time = {name for name in columns if self._is_sequence and not name.startswith("memory.")}
        self._data: Tensors = {}
        for name, values in columns.items():
            pieces = _cut(values, length)
            self._data[name] = torch.as_tensor(pieces if name in self._over_time else pieces[:, 0], device=device)
        self._device = device
        self._bytes_per_piece = sum(values[0].nbytes for values in self._data.values())

    def epochs(self, count: int, rng: np.random.Generator) -> Iterator[Tensors]:
        """Each is the flat form of a `Minibatch`."""
        if len(self._usable) <= self._pieces_per_minibatch:
            # One minibatch holds everything, so there is nothing to shuffle.
            only = next(self._deal(self._usable))
            for _ in range(count):
                yield only
        else:
            for _ in range(count):
                yield from self._deal(rng.permutation(self._usable))

    def _deal(self, order: np.ndarray) -> Iterator[Tensors]:
        pieces = self._pieces_per_minibatch
        padded = np.resize(order, math.ceil(len(order) / pieces) * pieces)
        indices = torch.as_tensor(padded.reshape(-1, pieces), device=self._device)  # [minibatch, piece]
        weights = torch.as_tensor(self._weights(padded, len(order)), device=self._device)
        together = max(_BYTES_PER_GATHER // (pieces * self._bytes_per_piece), 1)
        for index, weight in zip(indices.split(together), weights.split(together), strict=True):
            columns = {"weight": weight}
            for name, values in self._data.items():
                gathered = values.index_select(0, index.flatten()).unflatten(0, index.shape)
                columns[name] = gathered.transpose(1, 2).contiguous() if name in self._over_time else gathered
            for minibatch in zip(*(column.unbind() for column in columns.values()), strict=True):
                yield dict(zip(columns, minibatch, strict=True))

    def _weights(self, padded: np.ndarray, real_pieces: int) -> np.ndarray:
        """`[minibatch, piece]`, or for sequences `[minibatch, time, piece]`. Each minibatch's sum to one."""
        weights = self._valid[padded]
        weights[real_pieces:] = 0
        weights = weights.reshape(-1, self._pieces_per_minibatch, weights.shape[1])
        weights /= weights.sum((1, 2), keepdims=True)
        return np.ascontiguousarray(weights.swapaxes(1, 2) if self._is_sequence else weights[..., 0])


def _cut(values: np.ndarray, length: int) -> np.ndarray:
    """From `[time, seat, ...]` to `[piece, length, ...]`, with zeros after each seat's last step."""
    steps, seats, *shape = values.shape
    if steps % length:
        values = np.concatenate([values, np.zeros((length - steps % length, seats, *shape), values.dtype)])
    chunks = len(values) // length
    return values.reshape(chunks, length, seats, *shape).swapaxes(1, 2).reshape(chunks * seats, length, *shape)
