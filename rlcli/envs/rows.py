"""Moving some rows of an array. With thousands of short rows, NumPy's usual indexing takes ten times as long."""

import math

import numpy as np


def rows_of(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """`values[mask]`, for a mask over the leading axes."""
    return values.reshape(mask.size, *values.shape[mask.ndim :]).compress(mask.ravel(), 0)


def as_records(values: np.ndarray, leading_axes: int) -> np.ndarray:
    """A flat view of a contiguous array, in which all that lies past the leading axes is one item."""
    if values.ndim == leading_axes:
        return values.reshape(-1)
    # Not from the strides, which are zero in an array with no rows.
    row_bytes = values.itemsize * math.prod(values.shape[leading_axes:])
    return np.frombuffer(values, f"V{row_bytes}")
