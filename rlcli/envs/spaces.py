"""Nested Gymnasium spaces as flat arrays.

An observation is a mapping of leaves, named `obs` or `obs.KEY...`. An action is one float32 row: the continuous
values, in units where the bounds are -1 and 1, and then the index of each discrete choice.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcli.base.errors import UsageError

MASK_KEY = "action_mask"
Arrays = dict[str, np.ndarray]
KeyPath = tuple[str | int, ...]
_LEAF_SPACES = spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary


def has_channels_first(shape: tuple[int, ...]) -> bool:
    """Whether an image's first axis holds its channels, or a stack of frames."""
    return len(shape) == 4 or (len(shape) == 3 and shape[0] < min(shape[1:]))


def brief(space: Any) -> str:
    """A space in a line, without its arrays of bounds."""
    if isinstance(space, spaces.Box):
        return f"Box({space.low.min():g}, {space.high.max():g}, {space.shape}, {space.dtype})"
    if isinstance(space, spaces.Dict):
        return f"Dict({', '.join(f'{key}: {brief(part)}' for key, part in space.items())})"
    if isinstance(space, spaces.Tuple):
        return f"Tuple({', '.join(map(brief, space))})"
    return str(space) if isinstance(space, _LEAF_SPACES) else type(space).__name__


def walk(space: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from walk(part, (*path, key))
    else:
        yield path, space


def assemble(space: Any, leaf: Callable[[KeyPath], Any], path: KeyPath = ()) -> Any:
    """A value nested like `space`, with `leaf(path)` at each leaf."""
    if isinstance(space, spaces.Dict):
        return {key: assemble(part, leaf, (*path, key)) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(assemble(part, leaf, (*path, index)) for index, part in enumerate(space))
    return leaf(path)


def pick(value: Any, path: KeyPath) -> Any:
    for key in path:
        value = value[key]
    return value


def _joined(value: Any) -> np.ndarray:
    parts = list(value.values()) if isinstance(value, Mapping) else value
    return np.concatenate([_joined(part) for part in parts]) if isinstance(parts, tuple | list) else np.ravel(value)


@dataclass(frozen=True)
class Leaf:
    """One array of an observation or an action. `sizes` and `starts` describe discrete values."""

    path: KeyPath
    space: Any

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(int(size) for size in self.space.shape)

    @functools.cached_property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @functools.cached_property
    def sizes(self) -> tuple[int, ...]:
        if isinstance(self.space, spaces.Box):
            return ()
        if isinstance(self.space, spaces.MultiBinary):
            return (2,) * self.size
        return tuple(np.ravel(self.space.n if isinstance(self.space, spaces.Discrete) else self.space.nvec).tolist())

    @functools.cached_property
    def starts(self) -> np.ndarray:
        return np.ravel(getattr(self.space, "start", np.zeros(self.size, np.int64)))

    @property
    def is_categorical(self) -> bool:
        return isinstance(self.space, spaces.Discrete | spaces.MultiDiscrete)

    @property
    def dtype(self) -> np.dtype:
        if self.is_categorical:
            return np.dtype(np.int64)
        return np.dtype(np.uint8 if self.space.dtype == np.uint8 else np.float32)


def _leaves(space: Any, what: str) -> list[Leaf]:
    leaves = [Leaf(path, part) for path, part in walk(space)]
    for leaf in leaves:
        if not isinstance(leaf.space, _LEAF_SPACES):
            place = f" at {'.'.join(map(str, leaf.path))}" if leaf.path else ""
            raise UsageError(
                f"No policy supports the {what} space {brief(leaf.space)}{place}. Use Box, Discrete, MultiDiscrete "
                f"or MultiBinary, alone or in a Dict or Tuple; the {what}_lambda wrapper can convert to one."
            )
    return leaves


class Actions:
    """Turns a policy's action row into the env's own action, and back."""

    def __init__(self, space: Any, scale: bool) -> None:
        self.space = space
        self.leaves = sorted(_leaves(space, "action"), key=lambda leaf: bool(leaf.sizes))
        boxes = [leaf.space for leaf in self.leaves if not leaf.sizes]
        self.choices = tuple(size for leaf in self.leaves for size in leaf.sizes)
        self.low = np.concatenate([[], *(box.low.ravel() for box in boxes)])
        self.high = np.concatenate([[], *(box.high.ravel() for box in boxes)])
        self.continuous = len(self.low)
        self.size = self.continuous + len(self.choices)
        self.bounded = np.isfinite(self.low) & np.isfinite(self.high)
        scaled = self.bounded & scale
        low, high = np.where(scaled, self.low, -1.0), np.where(scaled, self.high, 1.0)
        self.centre, self.radius = (high + low) / 2, (high - low) / 2
        ends = np.cumsum([leaf.size for leaf in self.leaves]).tolist()
        self.columns = {
            leaf.path: (leaf, slice(end - leaf.size, end)) for leaf, end in zip(self.leaves, ends, strict=True)
        }
        self._start = int(space.start) if isinstance(space, spaces.Discrete) else None
        self._is_real_box = isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating)

    def decode(self, row: np.ndarray) -> Any:
        if self._start is not None:
            return int(row[0]) + self._start
        values = np.minimum(np.maximum(self.centre + self.radius * row[: self.continuous], self.low), self.high)
        if self._is_real_box:
            return values.astype(self.space.dtype).reshape(self.space.shape)

        def leaf_action(path: KeyPath) -> Any:
            leaf, columns = self.columns[path]
            part = row[columns].astype(np.int64) + leaf.starts if leaf.sizes else values[columns]
            if not leaf.sizes and leaf.space.dtype.kind != "f":
                part = np.rint(part)
            return (
                int(part[0])
                if isinstance(leaf.space, spaces.Discrete)
                else part.astype(leaf.space.dtype).reshape(leaf.shape)
            )

        return assemble(self.space, leaf_action)

    def random(self, rng: np.random.Generator, mask: np.ndarray | None) -> np.ndarray:
        """A row that is uniform over the legal choices, and within the bounds."""
        values = rng.uniform(np.where(self.bounded, self.low, -1), np.where(self.bounded, self.high, 1))
        scores = rng.random(sum(self.choices)) + (0 if mask is None else mask)
        choices = [part.argmax() for part in np.split(scores, np.cumsum(self.choices, dtype=int))[:-1]]
        return np.concatenate([(values - self.centre) / np.where(self.radius > 0, self.radius, 1), choices])

    def encode(self, action: Any) -> np.ndarray:
        row = np.empty(self.size, np.float32)
        for leaf, columns in self.columns.values():
            part = np.ravel(pick(action, leaf.path))
            if leaf.sizes:
                row[columns] = part - leaf.starts
            else:
                radius = self.radius[columns]
                row[columns] = (part - self.centre[columns]) / np.where(radius > 0, radius, 1)
        return row


@dataclass(frozen=True)
class Spec:
    """What the seats of a group see and do."""

    observation_space: Any
    action_space: Any
    masked: bool = False
    scale_actions: bool = True
    state_size: int = 0
    # Frames along the observation's last axis, where the wrapper stack ends in a frame stack.
    stacked_frames: int = 1

    @functools.cached_property
    def leaves(self) -> dict[str, Leaf]:
        return {
            ".".join(["obs", *map(str, leaf.path)]): leaf
            for leaf in _leaves(self.observation_space, "observation")
            if leaf.path[:1] != (MASK_KEY,)
        }

    @functools.cached_property
    def actions(self) -> Actions:
        return Actions(self.action_space, self.scale_actions)

    @functools.cached_property
    def inputs(self) -> dict[str, tuple[tuple[int, ...], np.dtype]]:
        """The shape and type of each array that a seat's policy is given."""
        inputs = {name: (leaf.shape, leaf.dtype) for name, leaf in self.leaves.items()}
        if self.masked:
            inputs["mask"] = (sum(self.actions.choices),), np.dtype(bool)
        if self.state_size:
            inputs["state"] = (self.state_size,), np.dtype(np.float32)
        return inputs

    def write(self, arrays: Arrays, seat: int, observation: Any, info: Any) -> None:
        for name, leaf in self.leaves.items():
            arrays[name][seat] = pick(observation, leaf.path) if leaf.path else observation
        if self.masked:
            mask = find_mask(observation, info)
            arrays["mask"][seat] = True if mask is None else mask if isinstance(mask, np.ndarray) else _joined(mask)

    def read(self, arrays: Arrays, seat: int | slice) -> Any:
        """A seat's observation, nested as the env gave it."""
        by_path = {leaf.path: arrays[name][seat] for name, leaf in self.leaves.items()}
        return assemble(
            self.observation_space,
            lambda path: by_path[path].copy() if path in by_path else arrays["mask"][seat].astype(np.int8),
        )

    def shapes(self) -> tuple[Any, ...]:
        """What must be equal for one policy to serve two specs."""
        leaves = [(name, leaf.shape, leaf.dtype, leaf.sizes) for name, leaf in self.leaves.items()]
        return leaves, self.actions.continuous, self.actions.choices

    def check_shapes(self, observation: Any) -> None:
        """Refuse what NumPy would otherwise broadcast into place."""
        for name, leaf in self.leaves.items():
            try:
                shape = np.shape(pick(observation, leaf.path))
            except (KeyError, IndexError, TypeError):
                raise UsageError(f"The observation lacks {name}, which its space declares.") from None
            if shape != leaf.shape:
                raise UsageError(f"The observation's {name} has shape {shape}, but its space is {brief(leaf.space)}.")

    def check(self, observation: Any, info: Any) -> None:
        self.check_shapes(observation)
        if self.masked and (size := _joined(find_mask(observation, info)).size) != sum(self.actions.choices):
            raise UsageError(f"The env's {MASK_KEY} has {size} entries, which doesn't fit {brief(self.action_space)}.")

    def __str__(self) -> str:
        return f"{brief(self.observation_space)} -> {brief(self.action_space)}" + ", masked" * self.masked


def find_mask(observation: Any, info: Any) -> Any:
    if isinstance(observation, Mapping) and MASK_KEY in observation:
        return observation[MASK_KEY]
    return info.get(MASK_KEY) if isinstance(info, Mapping) else None
