"""Checking, making and padding the spaces and values that wrappers work on."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, DTypeLike

from rlcli.envs.leaves import KeyPath, assemble, walk


def require_box(space: spaces.Space, what: str = "a Box", axes: tuple[int, ...] | None = None) -> spaces.Box:
    """`space`, if it is a Box with one of these numbers of axes. Otherwise the error says that it needs `what`."""
    if isinstance(space, spaces.Box) and (axes is None or len(space.shape) in axes):
        return space
    if isinstance(space, spaces.Dict):
        raise ValueError(f"needs {what}, so name an entry with `key`")
    raise ValueError(f"needs {what}")


def box(low: ArrayLike, high: ArrayLike, dtype: DTypeLike, shape: tuple[int, ...] | None = None) -> spaces.Box:
    """A Box whose bounds are broadcast to `shape`, or else to that of `low`."""
    shape = shape or np.shape(low)
    lows = np.broadcast_to(low, shape).astype(dtype)
    highs = np.broadcast_to(high, shape).astype(dtype)
    return spaces.Box(lows, highs, dtype=lows.dtype)


def with_zero(space: spaces.Box) -> spaces.Box:
    """`space`, widened to hold zeros."""
    return box(np.minimum(space.low, 0), np.maximum(space.high, 0), space.dtype)


def with_entry(space: spaces.Dict, key: str, entry: spaces.Space) -> spaces.Dict:
    """`space` with one entry replaced."""
    entries = {**space, key: entry}
    # Given pairs, a Dict keeps their order.
    return spaces.Dict(list(entries.items()))


def common_box(boxes: Sequence[spaces.Box]) -> spaces.Box:
    """The smallest Box that holds each of `boxes`, padded with zeros."""
    if len({(len(part.shape), part.dtype) for part in boxes}) > 1:
        raise ValueError("needs every agent's Box to have the same number of axes and the same type")
    shape = np.max([part.shape for part in boxes], axis=0)
    low = np.min([padded(part.low, shape) for part in boxes], axis=0)
    high = np.max([padded(part.high, shape) for part in boxes], axis=0)
    return box(low, high, boxes[0].dtype)


def padded(value: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """`value`, with zeros after it on every axis up to `shape`."""
    result = np.zeros(shape, value.dtype)
    result[tuple(map(slice, value.shape))] = value
    return result


def zeros_of(space: spaces.Space) -> object:
    """A value nested like `space`, which holds zeros, and the first option of each choice."""
    leaves = dict(walk(space))

    def zero(path: KeyPath) -> object:
        leaf = leaves[path]
        if isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete):
            return leaf.start
        return np.zeros(leaf.shape or (), leaf.dtype)

    return assemble(space, zero)
