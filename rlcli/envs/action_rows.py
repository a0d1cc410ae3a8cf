"""An action as one float32 row.

The continuous values come first, in units where the bounds are -1 and 1, and then the index of each discrete choice.
"""

import functools
import itertools
import reprlib
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcli.envs.leaves import KeyPath, Leaf, assemble, brief, leaves_of, pick
from rlcli.envs.misfits import Misfit

# A bound this large, such as the largest float32 or int64, is a way of writing infinity.
NO_BOUND = 1e18
# Up to this many, Python's arithmetic takes less time than setting NumPy's up.
_FEW_VALUES = 32


class Actions:
    """Turns a policy's action row into the env's own action, and back."""

    def __init__(self, space: spaces.Space, scale: bool) -> None:
        self.space = space
        # The continuous leaves come first.
        self.leaves = sorted(leaves_of(space, "action"), key=lambda leaf: bool(leaf.sizes))
        # The number of options in each discrete choice.
        self.choices = tuple(size for leaf in self.leaves for size in leaf.sizes)

        # The continuous values: [continuous] each. The env is sent `centre + radius * value`, clipped to the bounds.
        boxes = [leaf.space for leaf in self.leaves if not leaf.sizes]
        self.low = np.concatenate([np.empty(0), *(box.low.ravel() for box in boxes)])
        self.high = np.concatenate([np.empty(0), *(box.high.ravel() for box in boxes)])
        self.bounded = (self.low > -NO_BOUND) & (self.high < NO_BOUND)
        scaled = self.bounded & scale
        low = np.where(scaled, self.low, -1.0)
        high = np.where(scaled, self.high, 1.0)
        self.centre = (high + low) / 2
        self.radius = (high - low) / 2

        self.continuous = len(self.low)
        self.size = self.continuous + len(self.choices)
        # Where each leaf lies in a row.
        self.columns: dict[KeyPath, tuple[Leaf, slice]] = {}
        start = 0
        for leaf in self.leaves:
            self.columns[leaf.path] = leaf, slice(start, start + leaf.size)
            start += leaf.size

        # The two commonest spaces take short cuts through decoding, which runs on every step.
        self._discrete_start = int(space.start) if isinstance(space, spaces.Discrete) else None
        self._float_box = space if isinstance(space, spaces.Box) and space.dtype.kind == "f" and space.shape else None
        self._scales = np.stack([self.centre, self.radius, self.low, self.high], 1).tolist()

    def decode(self, row: np.ndarray) -> Any:
        """The env's action for a row, [size]."""
        return self.decode_each(row[None])[0]

    def decode_each(self, rows: np.ndarray) -> list[Any]:
        """The env's action for each row of [seats, size]."""
        if self._discrete_start is not None:
            return [int(index) + self._discrete_start for index in rows.ravel().tolist()]
        if self._float_box is not None:
            values = self._few_within_bounds(rows) if rows.size <= _FEW_VALUES else self._within_bounds(rows)
            actions = np.array(values, self._float_box.dtype).reshape(-1, *self._float_box.shape)
            return [actions[seat] for seat in range(len(rows))]
        leaves = self.decode_leaves(rows)

        def leaf_action(seat: int, path: KeyPath) -> np.ndarray | int:
            leaf, _ = self.columns[path]
            return int(leaves[path][seat]) if isinstance(leaf.space, spaces.Discrete) else leaves[path][seat, ...]

        return [assemble(self.space, functools.partial(leaf_action, seat)) for seat in range(len(rows))]

    def decode_leaves(self, rows: np.ndarray) -> dict[KeyPath, np.ndarray]:
        """Each leaf of the env's actions, [seats, ...], for the rows of [seats, size]."""
        values, leaves = self._within_bounds(rows[:, : self.continuous]) if self.continuous else rows, {}
        for path, (leaf, columns) in self.columns.items():
            if leaf.sizes:
                part = rows[:, columns].astype(np.int64)
                part += leaf.starts
            else:
                part = values[:, columns] if leaf.space.dtype.kind == "f" else np.rint(values[:, columns])
            leaves[path] = part.astype(leaf.space.dtype, order="C", copy=False).reshape(len(rows), *leaf.shape)
        return leaves

    def _within_bounds(self, values: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(self.centre + self.radius * values, self.low), self.high)

    def _few_within_bounds(self, rows: np.ndarray) -> list[float]:
        """The same numbers, flat."""
        values = []
        for value, (centre, radius, low, high) in zip(rows.ravel().tolist(), itertools.cycle(self._scales)):
            scaled = centre + radius * value
            values.append(low if scaled < low else high if scaled > high else scaled)
        return values

    def random(self, rng: np.random.Generator, mask: np.ndarray | None) -> np.ndarray:
        """A row that is uniform over the legal choices, and within the bounds. `mask` is [sum(choices)]."""
        return self.random_rows(rng, 1, mask)[0]

    def random_rows(self, rng: np.random.Generator, count: int, masks: np.ndarray | None) -> np.ndarray:
        """As many of those: [count, size]."""
        low, high = np.where(self.bounded, self.low, -1), np.where(self.bounded, self.high, 1)
        values = rng.uniform(low, high, (count, self.continuous))
        # Each choice takes its option with the highest random score. A legal option outscores every illegal one.
        scores = rng.random((count, sum(self.choices))) + (0 if masks is None else masks)
        choices = [scores[:, options].argmax(1) for options in self._options]
        return np.column_stack([(values - self.centre) / np.where(self.radius > 0, self.radius, 1), *choices])

    @functools.cached_property
    def _options(self) -> list[slice]:
        """For each discrete choice, the columns of its options in a mask."""
        return [slice(*bounds) for bounds in itertools.pairwise(itertools.accumulate(self.choices, initial=0))]

    def made_legal(self, rows: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """`rows`, with the first legal option in place of each illegal one."""
        rows = rows.copy()
        for column, options in enumerate(self._options, self.continuous):
            legal, chosen = masks[:, options], rows[:, column].astype(np.intp)
            rows[:, column] = np.where(legal[np.arange(len(rows)), chosen], chosen, legal.argmax(1))
        return rows

    def require_legal(self, action: object, mask: np.ndarray | None, may_pass_bounds: bool = False) -> None:
        """Raise a `Misfit` unless the env could take `action`. `mask` is [sum(choices)]."""
        for leaf, columns in self.columns.values():
            name = ".".join(["action", *map(str, leaf.path)])
            try:
                part = pick(action, leaf.path)
            except (KeyError, IndexError, TypeError):
                raise Misfit(f"There is no {name} in {reprlib.repr(action)}, and the space declares one.") from None
            values = np.ravel(np.asarray(leaf.checked(part, name)))
            if leaf.sizes:
                self._require_allowed(leaf, columns, values, mask, name)
                continue
            if not np.isfinite(values).all():
                raise Misfit(f"The {name} holds NaN or an infinite value.")
            low, high = self.low[columns], self.high[columns]
            # A bound that was written in float64 and rounded to float32, or the other way, is still met.
            outside = ~np.isclose(values, values.clip(low, high), rtol=1e-6, atol=1e-7)
            if outside.any() and not may_pass_bounds:
                place = outside.argmax()
                bounds = f"{low[place]:g} to {high[place]:g}"
                raise Misfit(f"The {name} holds {values[place]:g}, which is outside its bounds, {bounds}.")

    def _require_allowed(
        self, leaf: Leaf, columns: slice, values: np.ndarray, mask: np.ndarray | None, name: str
    ) -> None:
        choices = self._options[columns.start - self.continuous : columns.stop - self.continuous]
        for value, start, options in zip(values.tolist(), leaf.starts.tolist(), choices, strict=True):
            if value - start not in range(options.stop - options.start):
                raise Misfit(f"The {name} holds {value:g}, which is outside {brief(leaf.space)}.")
            if mask is not None and not mask[options][int(value) - start]:
                raise Misfit(f"The {name} holds {value:g}, which the action_mask forbids.")

    def encode(self, action: object) -> np.ndarray:
        """The row, [size], for one of the env's actions."""
        row = np.empty(self.size, np.float32)
        for leaf, columns in self.columns.values():
            part = np.ravel(pick(action, leaf.path))
            if leaf.sizes:
                row[columns] = part - leaf.starts
            else:
                radius = self.radius[columns]
                row[columns] = (part - self.centre[columns]) / np.where(radius > 0, radius, 1)
        return row
