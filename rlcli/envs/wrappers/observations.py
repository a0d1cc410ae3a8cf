"""Wrappers that change what an agent sees."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces

from rlcli.base.settings import Count, LowerCase, Size
from rlcli.envs.spaces import MASK_KEY, has_channels_first
from rlcli.envs.wrappers.boxes import box, common_box, need_box, padded, with_zero
from rlcli.envs.wrappers.transform import Seat, Transform, agents_of, spaces_of


@dataclass
class View(Transform):
    """Changes the observation, or the entry `key` of a Dict. An action mask passes through untouched."""

    key: str | None = field(default=None, kw_only=True)

    def space(self, space: Any, seat: Seat) -> Any:
        """Check the incoming space and return the outgoing one."""
        return space

    def change(self, value: Any) -> Any:
        raise NotImplementedError

    def setup(self, seat: Seat) -> None:
        whole = seat.observation_space
        keys = [key for key in whole if key != MASK_KEY] if isinstance(whole, spaces.Dict) else []
        if self.key is None and len(keys) == 1 < len(whole):
            self.key = keys[0]
        if self.key is None:
            seat.observation_space = self.space(whole, seat)
        elif self.key in keys:
            seat.observation_space = spaces.Dict([*{**whole, self.key: self.space(whole[self.key], seat)}.items()])
        else:
            raise ValueError(f"finds no entry '{self.key}' in the observation")

    def observation(self, observation: Any) -> Any:
        if self.key is None:
            return self.change(observation)
        return {**observation, self.key: self.change(observation[self.key])}

    def others(self, seat: Seat) -> list[Any]:
        """Every agent's incoming space."""
        wholes = [spaces_of(seat.env, agent)[0] for agent in agents_of(seat.env)]
        return [whole if self.key is None else whole[self.key] for whole in wholes]


@dataclass
class Resize(View):
    """Resize an image."""

    width: Size = 84
    height: Size = 84
    interpolation: Annotated[Literal["area", "linear"], LowerCase] = "area"

    def space(self, space: Any, seat: Seat) -> Any:
        import cv2

        need_box(space, "an image, shaped (height, width) or (height, width, channels)", (2, 3))
        cv2.setNumThreads(0)
        self._resize, self._method = cv2.resize, cv2.INTER_AREA if self.interpolation == "area" else cv2.INTER_LINEAR
        self._shape = (self.height, self.width, *space.shape[2:])
        self._dtype = space.dtype if space.dtype in (np.uint8, np.float64) else np.float32
        return box(space.low.min(), space.high.max(), self._dtype, self._shape)

    def change(self, value: Any) -> Any:
        image = np.asarray(value, self._dtype)
        return self._resize(image, (self.width, self.height), interpolation=self._method).reshape(self._shape)


@dataclass
class Crop(View):
    """Cut this many pixels off each edge of an image."""

    top: Count = 0
    bottom: Count = 0
    left: Count = 0
    right: Count = 0

    def space(self, space: Any, seat: Seat) -> Any:
        need_box(space, "an image", (2, 3))
        first = int(has_channels_first(space.shape))
        height, width = space.shape[first : first + 2]
        if self.top + self.bottom >= height or self.left + self.right >= width:
            raise ValueError(f"would leave nothing of {height} rows and {width} columns")
        rows, columns = slice(self.top, height - self.bottom), slice(self.left, width - self.right)
        self._kept = (slice(None), rows, columns) if first else (rows, columns)
        return box(self.change(space.low), self.change(space.high), space.dtype)

    def change(self, value: Any) -> Any:
        return np.asarray(value)[self._kept]


@dataclass
class ColorReduction(View):
    """Turn an RGB image grey (`full`), or keep one channel."""

    mode: Annotated[Literal["full", "r", "g", "b"], LowerCase] = "full"

    def space(self, space: Any, seat: Seat) -> Any:
        need_box(space, "an RGB image", (3,))
        if space.shape[2] != 3:
            raise ValueError("needs an RGB image")
        self._dtype = space.dtype
        return box(space.low.min(), space.high.max(), space.dtype, space.shape[:2])

    def change(self, value: Any) -> Any:
        import cv2

        if self.mode != "full":
            return value[..., "rgb".index(self.mode)]
        image = value if self._dtype == np.uint8 else np.asarray(value, np.float32)
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(self._dtype, copy=False)


@dataclass
class Dtype(View):
    """Convert to another number type."""

    dtype: Literal["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"] = "float32"

    def space(self, space: Any, seat: Seat) -> Any:
        need_box(space)
        if self.dtype.startswith("float"):
            return box(space.low, space.high, np.dtype(self.dtype))
        limits = np.iinfo(self.dtype)
        ends = (np.clip(end.astype(float), limits.min, min(limits.max, 2**62)) for end in (space.low, space.high))
        return box(next(ends), next(ends), np.dtype(self.dtype))

    def change(self, value: Any) -> Any:
        return np.asarray(value).astype(self.dtype)


@dataclass
class NormalizeObs(View):
    """Map the space's bounds to `low` and `high`."""

    low: float = 0.0
    high: float = 1.0

    def space(self, space: Any, seat: Seat) -> Any:
        need_box(space)
        if not space.is_bounded() or self.low >= self.high:
            raise ValueError("needs finite bounds and low under high; algo.standardize_obs needs no bounds")
        width = space.high.astype(np.float64) - space.low
        self._origin = space.low.astype(np.float32)
        self._scale = ((self.high - self.low) / np.where(width > 0, width, 1)).astype(np.float32)
        return box(self.low, self.high, np.float32, space.shape)

    def change(self, value: Any) -> Any:
        return ((np.asarray(value, np.float32) - self._origin) * self._scale + self.low).clip(self.low, self.high)


@dataclass
class Reshape(View):
    """Give the observation another shape."""

    shape: list[int]

    def space(self, space: Any, seat: Seat) -> Any:
        need_box(space)
        return box(self.change(space.low), self.change(space.high), space.dtype)

    def change(self, value: Any) -> Any:
        return np.reshape(value, self.shape)


@dataclass
class Flatten(View):
    """Make one vector of any observation. Discrete values become one-hot."""

    def space(self, space: Any, seat: Seat) -> Any:
        self._rest = None
        if isinstance(space, spaces.Dict) and MASK_KEY in space.spaces:
            self._rest = spaces.Dict([(key, part) for key, part in space.items() if key != MASK_KEY])
            return spaces.Dict(observation=spaces.flatten_space(self._rest), action_mask=space[MASK_KEY])
        self._space = space
        return spaces.flatten_space(space)

    def change(self, value: Any) -> Any:
        if self._rest is not None:
            return {"observation": spaces.flatten(self._rest, value), MASK_KEY: value[MASK_KEY]}
        return spaces.flatten(self._space, value)


@dataclass
class MaskObservation(View):
    """Set these entries of a vector to zero."""

    indices: list[int]

    def space(self, space: Any, seat: Seat) -> Any:
        need_box(space, "a vector", (1,))
        if not all(-space.shape[0] <= index < space.shape[0] for index in self.indices):
            raise ValueError(f"has indices {self.indices} outside the vector")
        return with_zero(space)

    def change(self, value: Any) -> Any:
        value = np.array(value)
        value[self.indices] = 0
        return value


@dataclass
class MaxObservation(View):
    """The largest value of each entry over the last `memory` observations."""

    memory: Size = 2

    def space(self, space: Any, seat: Seat) -> Any:
        need_box(space)
        return space

    def restart(self) -> None:
        self._earlier: deque[np.ndarray] = deque(maxlen=self.memory - 1)

    def change(self, value: Any) -> Any:
        value = largest = np.array(value)
        for earlier in self._earlier:
            largest = np.maximum(largest, earlier)
        self._earlier.append(value)
        return largest


@dataclass
class DelayObservations(View):
    """Show each observation `delay` steps late, and zeros until then."""

    delay: Count = 1

    def space(self, space: Any, seat: Seat) -> Any:
        if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            self._blank = space.start
            return space
        need_box(space)
        self._blank = np.zeros(space.shape, space.dtype)
        return with_zero(space)

    def restart(self) -> None:
        self._queue = deque(np.array(self._blank)[()] for _ in range(self.delay))

    def change(self, value: Any) -> Any:
        self._queue.append(np.array(value)[()])
        return self._queue.popleft()


@dataclass
class FrameStack(View):
    """Join the last `n` observations along the last axis, oldest first. A grey image gains that axis."""

    n: Size = 4
    padding: Annotated[Literal["first", "zeros"], LowerCase] = "first"

    def space(self, space: Any, seat: Seat) -> Any:
        need_box(space, "a vector or an image", (1, 2, 3))
        self._frame_shape = (*space.shape, 1) if len(space.shape) == 2 else space.shape
        self._dtype = space.dtype
        space = with_zero(space) if self.padding == "zeros" else space
        low, high = (np.tile(end.reshape(self._frame_shape), self.n) for end in (space.low, space.high))
        return box(low, high, space.dtype)

    def restart(self) -> None:
        self._stack: np.ndarray | None = None

    def change(self, value: Any) -> Any:
        frame = np.asarray(value, self._dtype).reshape(self._frame_shape)
        if self._stack is None:
            self._stack = np.tile(frame if self.padding == "first" else np.zeros_like(frame), self.n)
        # One flat shift moves every pixel's frames along: far cheaper than a strided copy.
        width, stack = frame.shape[-1], np.empty(self._stack.shape, self._dtype)
        stack.reshape(-1)[:-width] = self._stack.reshape(-1)[width:]
        stack[..., -width:] = frame
        self._stack = stack
        return stack


@dataclass
class AgentIndicator(View):
    """Append which agent this is, one-hot: as entries of a vector or channels of an image."""

    type_only: bool = False

    def space(self, space: Any, seat: Seat) -> Any:
        def label(agent: Any) -> str:
            return re.sub(r"_\d+$", "", str(agent)) if self.type_only else str(agent)

        labels = list(dict.fromkeys(map(label, agents_of(seat.env))))
        self._count, self._index = len(labels), labels.index(label(seat.agent))
        self._discrete = isinstance(space, spaces.Discrete)
        if self._discrete:
            return spaces.Discrete(space.n * self._count, start=space.start * self._count)
        need_box(space, "a vector, an image or a Discrete", (1, 2, 3))
        self._shape = (*space.shape, 1) if len(space.shape) == 2 else space.shape
        on = space.high.max() if len(space.shape) > 1 and space.is_bounded("above") else 1
        self._indicator = np.zeros((*self._shape[:-1], self._count), space.dtype)
        self._indicator[..., self._index] = on
        low = np.concatenate([space.low.reshape(self._shape), np.full_like(self._indicator, min(on, 0))], -1)
        high = np.concatenate([space.high.reshape(self._shape), np.full_like(self._indicator, max(on, 0))], -1)
        return box(low, high, space.dtype)

    def change(self, value: Any) -> Any:
        if self._discrete:
            return np.int64(value) * self._count + self._index
        return np.concatenate([np.reshape(value, self._shape), self._indicator], -1)


@dataclass
class PadObservations(View):
    """Pad with zeros to the largest agent's shape, so that all can share a policy."""

    def space(self, space: Any, seat: Seat) -> Any:
        others = self.others(seat)
        if all(isinstance(other, spaces.Discrete) for other in others):
            self._shape = None
            start = min(other.start for other in others)
            return spaces.Discrete(max(other.start + other.n for other in others) - start, start=start)
        for other in others:
            need_box(other, "a Box for every agent, or a Discrete for every agent")
        common = common_box(others)
        self._shape = common.shape
        return common

    def change(self, value: Any) -> Any:
        return value if self._shape is None else padded(np.asarray(value), self._shape)
