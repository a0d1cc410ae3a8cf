"""Moving some rows of an array. With thousands of short rows, NumPy's usual indexing takes ten times as long."""

import math

import numpy as np

# With fewer rows than this for each column, a call for each column costs more than it saves.
_ROWS_FOR_A_COLUMN = 256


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


def copy_rows(target: np.ndarray, values: np.ndarray) -> None:
    """`target[:] = values`. An env often keeps a few long columns, which NumPy would copy a short row at a time."""
    if values.ndim == 2 and values.flags.f_contiguous and values.shape[1] * _ROWS_FOR_A_COLUMN <= len(values):
        for column in range(values.shape[1]):
            target[:, column] = values[:, column]
    else:
        target[:] = values
