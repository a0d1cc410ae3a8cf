"""Shuffled minibatches of one fixed shape from a rollout."""

import math
from collections.abc import Iterator

import numpy as np
import torch

from rlcli.engine.steps import Tensors, as_tensors
from rlcli.envs.spaces import Arrays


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
        self._data: Arrays = {}
        for name, values in columns.items():
            pieces = _cut(values, length)
            self._data[name] = np.ascontiguousarray(pieces if name in self._over_time else pieces[:, 0])
        self._device = device

    def epochs(self, count: int, rng: np.random.Generator) -> Iterator[Tensors]:
        """Each is the flat form of a `Minibatch`."""
        for arrays in self.as_arrays(count, rng):
            yield as_tensors(arrays, self._device)

    def as_arrays(self, epochs: int, rng: np.random.Generator) -> Iterator[Arrays]:
        """The same minibatches, for `run_step`."""
        if len(self._usable) <= self._pieces_per_minibatch:
            # One minibatch holds everything, so there is nothing to shuffle.
            only = next(self._deal(self._usable))
            for _ in range(epochs):
                yield only
        else:
            for _ in range(epochs):
                yield from self._deal(rng.permutation(self._usable))

    def _deal(self, order: np.ndarray) -> Iterator[Arrays]:
        pieces = self._pieces_per_minibatch
        padded = np.resize(order, math.ceil(len(order) / pieces) * pieces) if len(order) % pieces else order
        for index, weight in zip(padded.reshape(-1, pieces), self._weights(padded, len(order)), strict=True):
            minibatch = {"weight": weight}
            for name, values in self._data.items():
                gathered = values.take(index, 0)
                minibatch[name] = gathered.swapaxes(0, 1).copy() if name in self._over_time else gathered
            yield minibatch

    def _weights(self, padded: np.ndarray, real_pieces: int) -> np.ndarray:
        """`[minibatch, piece]`, or for sequences `[minibatch, time, piece]`. Each minibatch's sum to one."""
        weights = self._valid.take(padded, 0)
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
