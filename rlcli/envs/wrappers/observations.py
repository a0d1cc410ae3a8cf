"""The base of the wrappers that change what an agent sees, and those of them that work on any array."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from rlcli.envs.spaces import MASK_KEY
from rlcli.envs.wrappers.boxes import box, require_box, with_entry, with_zero
from rlcli.envs.wrappers.transform import AgentSpaces, Transform


@dataclass
class ObservationTransform(Transform):
    """Changes the observation, or the entry `key` of a Dict. An action mask passes through untouched."""

    key: str | None = field(default=None, kw_only=True)

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        """Check the incoming space and return the outgoing one."""
        raise NotImplementedError

    def change(self, value: Any) -> object:
        """The outgoing value for an incoming one."""
        raise NotImplementedError

    def setup(self, own: AgentSpaces) -> None:
        whole = own.observation_space
        if self.key is None and isinstance(whole, spaces.Dict) and len(whole) == 2 and MASK_KEY in whole.spaces:
            # There is only one entry beside the mask, so it needn't be named.
            self.key = next(key for key in whole if key != MASK_KEY)
        if self.key is None:
            own.observation_space = self.change_space(whole, own)
        elif isinstance(whole, spaces.Dict) and self.key in whole.spaces and self.key != MASK_KEY:
            own.observation_space = with_entry(whole, self.key, self.change_space(whole[self.key], own))
        else:
            raise ValueError(f"finds no entry '{self.key}' in the observation")

    def observation(self, observation: Any) -> object:
        if self.key is None:
            return self.change(observation)
        return {**observation, self.key: self.change(observation[self.key])}


@dataclass
class Dtype(ObservationTransform):
    """Convert to another number type."""

    dtype: Literal["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"] = "float32"

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        space = require_box(space)
        if self.dtype.startswith("float"):
            return box(space.low, space.high, self.dtype)
        limits = np.iinfo(self.dtype)
        # The largest int64 has no float of its own, and would overflow on the way back.
        largest = min(limits.max, 2**62)
        low = np.clip(space.low.astype(float), limits.min, largest)
        high = np.clip(space.high.astype(float), limits.min, largest)
        return box(low, high, self.dtype)

    def change(self, value: np.ndarray) -> np.ndarray:
        return np.asarray(value).astype(self.dtype)


@dataclass
class NormalizeObs(ObservationTransform):
    """Map the space's bounds to `low` and `high`."""

    low: float = 0.0
    high: float = 1.0

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        space = require_box(space)
        if not space.is_bounded() or self.low >= self.high:
            raise ValueError("needs finite bounds and low under high; algo.standardize_obs needs no bounds")
        width = space.high.astype(np.float64) - space.low
        self._origin = space.low.astype(np.float32)
        self._scale = ((self.high - self.low) / np.where(width > 0, width, 1)).astype(np.float32)
        return box(self.low, self.high, np.float32, space.shape)

    def change(self, value: np.ndarray) -> np.ndarray:
        scaled = (np.asarray(value, np.float32) - self._origin) * self._scale + self.low
        return scaled.clip(self.low, self.high)


@dataclass
class Reshape(ObservationTransform):
    """Give the observation another shape."""

    shape: list[int]

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        space = require_box(space)
        return box(self.change(space.low), self.change(space.high), space.dtype)

    def change(self, value: np.ndarray) -> np.ndarray:
        return np.reshape(value, self.shape)


@dataclass
class Flatten(ObservationTransform):
    """Make one vector of any observation. Discrete values become one-hot."""

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        # The part of the incoming space that goes into the vector: all but a mask.
        self._source = space
        self._has_mask = False
        if isinstance(space, spaces.Dict) and MASK_KEY in space.spaces:
            self._source = spaces.Dict([(key, part) for key, part in space.items() if key != MASK_KEY])
            self._has_mask = True
            return spaces.Dict(observation=spaces.flatten_space(self._source), action_mask=space[MASK_KEY])
        return spaces.flatten_space(space)

    def change(self, value: Any) -> object:
        vector = spaces.flatten(self._source, value)
        if self._has_mask:
            return {"observation": vector, MASK_KEY: value[MASK_KEY]}
        return vector


@dataclass
class MaskObservation(ObservationTransform):
    """Set these entries of a vector to zero."""

    indices: list[int]

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        space = require_box(space, "a vector", axes=(1,))
        length = space.shape[0]
        if not all(-length <= index < length for index in self.indices):
            raise ValueError(f"has indices {self.indices} outside the vector")
        return with_zero(space)

    def change(self, value: np.ndarray) -> np.ndarray:
        masked = np.array(value)
        masked[..., self.indices] = 0
        return masked
