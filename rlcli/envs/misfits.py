"""Checks that a value fits its space. NumPy would broadcast or truncate it in silence."""

import reprlib

import numpy as np

from rlcli.base.errors import UsageError

_NUMBERS = float, np.floating


class Misfit(UsageError):
    """A value that its space doesn't describe. Whoever steps the env adds the step and the copy."""


def fitted(value: object, shape: tuple[int, ...], dtype: np.dtype, name: str) -> np.ndarray:
    """`value` as an array of this shape and type. Only axes of size 1 may differ, and only a float may be rounded."""
    if type(value) is np.ndarray and value.dtype == dtype and value.shape == shape:
        return value
    array = _numbers(value, name)
    if array.shape != shape:
        if array.squeeze().shape != tuple(size for size in shape if size != 1):
            raise Misfit(f"The {name} has shape {array.shape}, but its space has shape {shape}.")
        array = array.reshape(shape)
    if dtype.kind == "f":
        return array.astype(dtype)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise Misfit(f"The {name} holds NaN or an infinite value, which its type, {dtype}, can't.")
    cast = array.astype(dtype)
    lost = cast != array
    if np.count_nonzero(lost):
        raise Misfit(f"The {name} holds {array[lost][0]:g}, which its type, {dtype}, can't.")
    return cast


def _numbers(value: object, name: str) -> np.ndarray:
    try:
        array = np.asarray(value)
        if array.dtype == object:
            # Such as a row of a pandas table whose columns differ in type.
            array = np.array(array.tolist())
        if array.dtype.kind in "fiub":
            return array
        reason = ""
    except (TypeError, ValueError, RuntimeError) as error:
        reason = f" {error}"
    raise Misfit(f"The {name} should be an array of numbers, but is {reprlib.repr(value)}.{reason}")


def as_reward(value: object) -> float:
    """An env may give a Python or NumPy number, or an array or tensor that holds one."""
    if isinstance(value, _NUMBERS):
        return float(value)
    try:
        return float(value.item() if hasattr(value, "item") else value)  # type: ignore[arg-type]
    except (TypeError, ValueError, RuntimeError):
        raise Misfit(f"The reward should be one number, but is {reprlib.repr(value)}.") from None


def require_flags(terminated: object, truncated: object) -> None:
    """A fraction would count as true, and so would a list or a mapping that holds False."""
    for name, flag in (("terminated", terminated), ("truncated", truncated)):
        is_fraction = isinstance(flag, float | np.floating) and flag not in (0, 1)
        if is_fraction or isinstance(flag, list | tuple | dict):
            raise Misfit(f"Its step gave {name}={reprlib.repr(flag)}, which should be a bool, after the reward.")
