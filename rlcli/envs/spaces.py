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

from rlcli.base.console import note_once
from rlcli.base.errors import UsageError
from rlcli.envs.misfits import Misfit, fitted

MASK_KEY = "action_mask"
Arrays = dict[str, np.ndarray]
# The keys and indices that lead from a nested value to one of its leaves.
KeyPath = tuple[str | int, ...]
_LEAF_SPACES = spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary
# A bound this large, such as the largest float32 or int64, is a way of writing infinity.
NO_BOUND = 1e18
_INTEGERS = int, np.integer
_BOOL = np.dtype(bool)


def has_channels_first(shape: tuple[int, ...]) -> bool:
    """Whether an image's first axis holds its channels, or a stack of frames."""
    return len(shape) == 4 or (len(shape) == 3 and shape[0] < min(shape[1:]))


def brief(space: spaces.Space) -> str:
    """A space in a line, without its arrays of bounds."""
    if isinstance(space, spaces.Box):
        if not space.low.size:
            return f"Box({space.shape}, {space.dtype})"
        return f"Box({space.low.min():g}, {space.high.max():g}, {space.shape}, {space.dtype})"
    if isinstance(space, spaces.Dict):
        return f"Dict({', '.join(f'{key}: {brief(part)}' for key, part in space.items())})"
    if isinstance(space, spaces.Tuple):
        return f"Tuple({', '.join(map(brief, space))})"
    return str(space) if isinstance(space, _LEAF_SPACES) else type(space).__name__


def walk(space: spaces.Space, path: KeyPath = ()) -> Iterator[tuple[KeyPath, spaces.Space]]:
    """Each leaf of a nested space, with its path."""
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from walk(part, (*path, key))
    elif isinstance(space, spaces.Tuple):
        for index, part in enumerate(space):
            yield from walk(part, (*path, index))
    else:
        yield path, space


def assemble(space: spaces.Space, leaf: Callable[[KeyPath], object], path: KeyPath = ()) -> Any:
    """A value nested like `space`, with `leaf(path)` at each leaf."""
    if isinstance(space, spaces.Dict):
        return {key: assemble(part, leaf, (*path, key)) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(assemble(part, leaf, (*path, index)) for index, part in enumerate(space))
    return leaf(path)


def pick(value: Any, path: KeyPath) -> Any:
    """The part of a nested value at `path`."""
    for key in path:
        value = value[key]
    return value


def find_mask(observation: object, info: object) -> Any:
    """The action mask, as the env gave it, or None."""
    if isinstance(observation, Mapping) and MASK_KEY in observation:
        return observation[MASK_KEY]
    return info.get(MASK_KEY) if isinstance(info, Mapping) else None


def _flatten_mask(mask: Any) -> np.ndarray:
    """A mask may be nested as its action space is."""
    if type(mask) is np.ndarray:
        return mask.ravel()
    if isinstance(mask, Mapping):
        mask = list(mask.values())
    if isinstance(mask, tuple | list) and not all(map(np.isscalar, mask)):
        return np.concatenate([_flatten_mask(part) for part in mask])
    return np.ravel(mask)


@dataclass(frozen=True)
class Leaf:
    """One array of an observation or an action."""

    path: KeyPath
    # A Box, Discrete, MultiDiscrete or MultiBinary.
    space: Any

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(int(size) for size in self.space.shape)

    @functools.cached_property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @functools.cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of options for each discrete value. A Box has none."""
        if isinstance(self.space, spaces.Box):
            return ()
        if isinstance(self.space, spaces.MultiBinary):
            return (2,) * self.size
        if isinstance(self.space, spaces.Discrete):
            return (int(self.space.n),)
        return tuple(np.ravel(self.space.nvec).tolist())

    @functools.cached_property
    def starts(self) -> np.ndarray:
        """The first option for each discrete value: [size]."""
        return np.ravel(getattr(self.space, "start", np.zeros(self.size, np.int64)))

    @functools.cached_property
    def is_categorical(self) -> bool:
        return isinstance(self.space, spaces.Discrete | spaces.MultiDiscrete)

    @functools.cached_property
    def dtype(self) -> np.dtype:
        """The type in which rlcli stores it."""
        if self.is_categorical:
            return np.dtype(np.int64)
        return np.dtype(np.uint8 if self.space.dtype == np.uint8 else np.float32)

    @functools.cached_property
    def _options(self) -> range:
        """A Discrete's values. Other spaces have none."""
        return range(self.starts[0], self.starts[0] + self.sizes[0]) if self.sizes and not self.shape else range(0)

    def checked(self, value: object, name: str) -> object:
        """`value`, once it is known to fit. A Box's bounds are not checked, since many envs state them loosely."""
        if not self.is_categorical:
            return fitted(value, self.shape, self.dtype, name)
        if isinstance(value, _INTEGERS) and int(value) in self._options:
            return value
        array = fitted(value, self.shape, self.dtype, name)
        indices = array.ravel() - self.starts
        outside = (indices < 0) | (indices >= self.sizes)
        if np.count_nonzero(outside):
            raise Misfit(f"The {name} holds {array.ravel()[outside][0]}, which is outside {brief(self.space)}.")
        return array


def _leaves(space: spaces.Space, what: str) -> list[Leaf]:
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

    def __init__(self, space: spaces.Space, scale: bool) -> None:
        self.space = space
        # The continuous leaves come first.
        self.leaves = sorted(_leaves(space, "action"), key=lambda leaf: bool(leaf.sizes))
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

        # The two commonest spaces take short cuts through `decode`, which runs on every step.
        self._discrete_start = int(space.start) if isinstance(space, spaces.Discrete) else None
        self._float_box = space if isinstance(space, spaces.Box) and space.dtype.kind == "f" else None

    def decode(self, row: np.ndarray) -> Any:
        """The env's action for a row, [size]."""
        if self._discrete_start is not None:
            return int(row[0]) + self._discrete_start
        # Faster than np.clip on so few values.
        values = np.minimum(np.maximum(self.centre + self.radius * row[: self.continuous], self.low), self.high)
        if self._float_box is not None:
            return values.astype(self._float_box.dtype).reshape(self._float_box.shape)

        def leaf_action(path: KeyPath) -> np.ndarray | int:
            leaf, columns = self.columns[path]
            if leaf.sizes:
                part = row[columns].astype(np.int64) + leaf.starts
            elif leaf.space.dtype.kind == "f":
                part = values[columns]
            else:
                part = np.rint(values[columns])
            if isinstance(leaf.space, spaces.Discrete):
                return int(part[0])
            return part.astype(leaf.space.dtype).reshape(leaf.shape)

        return assemble(self.space, leaf_action)

    def random(self, rng: np.random.Generator, mask: np.ndarray | None) -> np.ndarray:
        """A row that is uniform over the legal choices, and within the bounds. `mask` is [sum(choices)]."""
        values = rng.uniform(np.where(self.bounded, self.low, -1), np.where(self.bounded, self.high, 1))
        # Each choice takes its option with the highest random score. A legal option outscores every illegal one.
        scores = rng.random(sum(self.choices))
        if mask is not None:
            scores = scores + mask
        choices = [part.argmax() for part in np.split(scores, np.cumsum(self.choices, dtype=int))[:-1]]
        return np.concatenate([(values - self.centre) / np.where(self.radius > 0, self.radius, 1), choices])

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


@dataclass(frozen=True)
class Spec:
    """What the seats of a group see and do."""

    observation_space: spaces.Space
    action_space: spaces.Space
    masked: bool = False
    scale_actions: bool = True
    # The length of the global state, or 0 if no critic asks for it.
    state_size: int = 0
    # The frames in an observation and the axis that they lie along, where the wrapper stack ends in a frame stack.
    stacked_frames: int = 1
    frame_axis: int = -1

    @functools.cached_property
    def leaves(self) -> dict[str, Leaf]:
        """The arrays of the observation, apart from the mask of its choices."""
        return {
            ".".join(["obs", *map(str, leaf.path)]): leaf
            for leaf in _leaves(self.observation_space, "observation")
            if leaf.path[:1] != (MASK_KEY,) or not self.actions.choices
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

    @functools.cached_property
    def _named_leaves(self) -> list[tuple[str, str, Leaf]]:
        """Each leaf with its name among the inputs, and its name in messages."""
        return [(name, name.replace("obs", "observation", 1), leaf) for name, leaf in self.leaves.items()]

    def write(self, arrays: Arrays, seat: int, observation: object, info: object, needs_mask: bool = True) -> None:
        """Put an observation and its mask into row `seat` of `arrays`, which are [seats, ...], or raise a `Misfit`."""
        for name, label, leaf in self._named_leaves:
            try:
                value = pick(observation, leaf.path) if leaf.path else observation
            except (KeyError, IndexError, TypeError):
                raise Misfit(f"There is no {label}, which the space declares.") from None
            arrays[name][seat] = leaf.checked(value, label)
        if self.masked:
            mask = find_mask(observation, info)
            if mask is None and needs_mask:
                note_once(f"Warning: an observation came without its {MASK_KEY}, so every action counts as legal.")
            arrays["mask"][seat] = True if mask is None else self._checked_mask(mask)
        elif type(info) is dict and MASK_KEY in info and info[MASK_KEY] is not None and self.actions.choices:
            note_once(f"Warning: the {MASK_KEY} in the env's info is ignored, since the info of its reset had none.")

    def _checked_mask(self, mask: object) -> np.ndarray:
        if isinstance(mask, Mapping) and isinstance(self.action_space, spaces.Dict):
            try:
                mask = [pick(mask, leaf.path) for leaf in self.actions.leaves if leaf.sizes]
            except KeyError as missing:
                raise Misfit(f"The {MASK_KEY} has no entry for the action's {missing}.") from None
        flat = _flatten_mask(mask)
        shape, _ = self.inputs["mask"]
        if flat.shape != shape:
            raise Misfit(
                f"The {MASK_KEY} has {flat.size} entries, but {brief(self.action_space)} has {shape[0]} options."
            )
        # The quickest test that the usual int8 holds nothing but 0 and 1.
        if flat.itemsize == 1 and not flat.tobytes().strip(b"\0\1"):
            return flat
        return fitted(flat, shape, _BOOL, MASK_KEY)

    def blank_inputs(self, seats: int) -> Arrays:
        """Zeros, [seats, ...], for `write` to fill."""
        return {name: np.zeros((seats, *shape), dtype) for name, (shape, dtype) in self.inputs.items()}

    def read(self, arrays: Arrays, seat: int | slice) -> Any:
        """A seat's observation, nested as the env gave it."""
        by_path = {leaf.path: arrays[name][seat] for name, leaf in self.leaves.items()}

        def leaf_value(path: KeyPath) -> np.ndarray:
            if path in by_path:
                return by_path[path].copy()
            return arrays["mask"][seat].astype(np.int8)

        return assemble(self.observation_space, leaf_value)

    def shapes(self) -> tuple[object, ...]:
        """What must be equal for one policy to serve two specs."""
        leaves = [(name, leaf.shape, leaf.dtype, leaf.sizes) for name, leaf in self.leaves.items()]
        return leaves, self.actions.continuous, self.actions.choices

    def __str__(self) -> str:
        text = f"{brief(self.observation_space)} -> {brief(self.action_space)}"
        return f"{text}, masked" if self.masked else text
