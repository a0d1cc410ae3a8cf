"""What rlcli reads from an env's `info`: its numbers, their totals over an episode, and all its values for a trace."""

import math
import numbers
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, SupportsFloat

import numpy as np

from rlcli.base.console import note_once
from rlcli.base.errors import suggest
from rlcli.envs.spaces import MASK_KEY, Arrays

Reduction = Literal["sum", "mean", "last"]
# What a cell of a trace may hold.
Value = float | int | bool | str
# A longer array in an info is taken for a picture or the like, and stays out of a trace.
_MAX_TRACED_ITEMS = 32
# A name may be in only some episodes, so a warning waits for this many without it, over all of this process's copies.
_EPISODES_BEFORE_A_WARNING = 10
_names_seen: set[str] = set()
_episodes_without: Counter[str] = Counter()


def _is_finite(number: SupportsFloat) -> bool:
    try:
        return math.isfinite(number)
    except OverflowError:
        # An integer too large for a float, such as a board's code.
        return False


def numbers_in(infos: Iterable[object]) -> dict[str, float]:
    """The mean of each finite number in these infos."""
    found: dict[str, list[float]] = {}
    for info in infos:
        if not isinstance(info, Mapping):
            continue
        for key, value in info.items():
            if isinstance(value, np.ndarray) and value.shape in ((), (1,)):
                value = value.item()
            if isinstance(value, numbers.Real | np.bool_) and _is_finite(value):
                found.setdefault(str(key), []).append(float(value))
    return {key: sum(values) / len(values) for key, values in found.items()}


def values_in(info: object, name: str = "") -> dict[str, Value]:
    """Each number and text in an info, by its dotted name."""
    if isinstance(info, np.ndarray | np.generic) and info.size <= _MAX_TRACED_ITEMS:
        info = info.item() if info.size == 1 else info.ravel().tolist()
    if isinstance(info, list | tuple) and len(info) <= _MAX_TRACED_ITEMS:
        info = dict(enumerate(info))
    if not isinstance(info, Mapping):
        return {name: info} if name and isinstance(info, Value) else {}
    values: dict[str, Value] = {}
    for key, part in info.items():
        if key != MASK_KEY:
            values |= values_in(part, f"{name}.{key}" if name else str(key))
    return values


def _note_absence(name: str, episodes: int) -> None:
    before = _episodes_without[name]
    _episodes_without[name] += episodes
    if before < _EPISODES_BEFORE_A_WARNING <= _episodes_without[name]:
        note_once(f"Warning: env.info.{name} has been in no step's info so far.{suggest(name, sorted(_names_seen))}")


class InfoTotals:
    """The keys that `env.info` names, over the open episode of each of several copies."""

    def __init__(self, reductions: Mapping[str, Reduction], copies: int) -> None:
        self._reductions = reductions
        # For each key and copy: its sum, or else its last value, and how many steps have had it.
        self.totals = np.zeros((2, len(reductions), copies))

    def add(self, step: Mapping[str, float | np.ndarray], copies: np.ndarray) -> None:
        """`step` has a value for each copy that `copies` lists, which is NaN where that copy's info lacked it."""
        for (name, reduction), totals, counts in zip(self._reductions.items(), *self.totals, strict=True):
            if name in step:
                values = np.atleast_1d(step[name])
                has_value = ~np.isnan(values)
                rows = copies[has_value]
                totals[rows] = values[has_value] + (0 if reduction == "last" else totals[rows])
                counts[rows] += 1
        _names_seen.update(step)

    def of(self, copies: np.ndarray) -> Arrays:
        """An episode that never had a key has a sum of 0, and NaN for a mean or a last value."""
        for name in self._reductions:
            if name not in _names_seen:
                _note_absence(name, len(copies))
        results = {}
        for (name, reduction), totals, counts in zip(self._reductions.items(), *self.totals[..., copies], strict=True):
            if reduction == "sum":
                results[name] = totals
            else:
                divisor = counts if reduction == "mean" else 1
                results[name] = totals / np.where(counts > 0, divisor, np.nan)
        return results

    def clear(self, copies: np.ndarray) -> None:
        self.totals[..., copies] = 0
