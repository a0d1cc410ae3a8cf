"""Checking, making and padding Box spaces."""

from typing import Any

import numpy as np
from gymnasium import spaces


def need_box(space: Any, what: str = "a Box", dimensions: tuple[int, ...] | None = None) -> None:
    if not isinstance(space, spaces.Box) or (dimensions and len(space.shape) not in dimensions):
        raise ValueError(f"needs {what}" + ", so name an entry with `key`" * isinstance(space, spaces.Dict))


def box(low: Any, high: Any, dtype: Any, shape: tuple[int, ...] | None = None) -> spaces.Box:
    low, high = (np.broadcast_to(end, shape or np.shape(low)).astype(dtype) for end in (low, high))
    return spaces.Box(low, high, dtype=dtype)


def with_zero(space: spaces.Box) -> spaces.Box:
    return box(np.minimum(space.low, 0), np.maximum(space.high, 0), space.dtype)


def common_box(boxes: list[Any]) -> spaces.Box:
    """The smallest Box that holds each of `boxes`, padded with zeros."""
    if len({(len(part.shape), part.dtype) for part in boxes}) > 1:
        raise ValueError("needs every agent's Box to have the same number of axes and the same type")
    shape = np.max([part.shape for part in boxes], 0)
    low = np.min([padded(part.low, shape) for part in boxes], 0)
    return box(low, np.max([padded(part.high, shape) for part in boxes], 0), boxes[0].dtype)


def padded(value: Any, shape: Any) -> np.ndarray:
    result = np.zeros(shape, value.dtype)
    result[tuple(map(slice, value.shape))] = value
    return result
