"""Wrappers that remember an agent's earlier observations in the episode."""

from collections import deque
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from gymnasium import spaces

from rlcli.base.settings import Count, LowerCase, Size
from rlcli.envs.spaces import has_channels_first
from rlcli.envs.wrappers.boxes import box, require_box, with_zero, zeros_of
from rlcli.envs.wrappers.observations import ObservationTransform
from rlcli.envs.wrappers.transform import AgentSpaces


@dataclass
class MaxObservation(ObservationTransform):
    """The largest value of each entry over the last `memory` observations."""

    memory: Size = 2

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        return require_box(space)

    def restart(self) -> None:
        self._earlier: deque[np.ndarray] = deque(maxlen=self.memory - 1)

    def change(self, value: np.ndarray) -> np.ndarray:
        # A copy, since the env may write its next observation into the same array.
        latest = np.array(value)
        largest = latest
        for earlier in self._earlier:
            largest = np.maximum(largest, earlier)
        self._earlier.append(latest)
        return largest


@dataclass
class DelayObservations(ObservationTransform):
    """Show each observation `delay` steps late, and zeros until then."""

    delay: Count = 1

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            space = with_zero(require_box(space))
        self._blank = zeros_of(space)
        return space

    def restart(self) -> None:
        # Here and below, `np.array` makes a copy, and `[()]` turns one that has no axes back into a scalar.
        self._queue = deque(np.array(self._blank)[()] for _ in range(self.delay))

    def change(self, value: object) -> object:
        self._queue.append(np.array(value)[()])
        return self._queue.popleft()


@dataclass
class FrameStack(ObservationTransform):
    """Join the last `n` observations along their channels or last axis, oldest first. A grey image gains an axis."""

    n: Size = 4
    padding: Annotated[Literal["first", "zeros"], LowerCase] = "first"

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        space = require_box(space, "a vector or an image", axes=(1, 2, 3))
        self._frame_shape = (*space.shape, 1) if len(space.shape) == 2 else space.shape
        self._dtype = space.dtype
        self.axis = 0 if self.finds_channels and has_channels_first(space.shape) else -1
        if self.padding == "zeros":
            space = with_zero(space)
        return box(self._repeated(space.low), self._repeated(space.high), space.dtype)

    def _repeated(self, frame: np.ndarray) -> np.ndarray:
        return np.concatenate([frame.reshape(self._frame_shape)] * self.n, self.axis)

    def restart(self) -> None:
        self._frames: np.ndarray | None = None

    def change(self, value: np.ndarray) -> np.ndarray:
        """From [..., channels] to [..., n * channels], or likewise with the channels first."""
        frame = np.asarray(value, self._dtype).reshape(self._frame_shape)
        if self._frames is None:
            padding = frame if self.padding == "first" else np.zeros_like(frame)
            self._frames = self._repeated(padding)
        if self.axis == 0:
            self._frames = np.concatenate([self._frames[len(frame) :], frame])
            return self._frames
        channels = frame.shape[-1]
        frames = np.empty(self._frames.shape, self._dtype)
        # Shifting the flat array moves every pixel's frames along, far more cheaply than a strided copy would.
        # It spills each pixel's oldest frame into its neighbour's newest place, which the new frame then overwrites.
        frames.reshape(-1)[:-channels] = self._frames.reshape(-1)[channels:]
        frames[..., -channels:] = frame
        self._frames = frames
        return frames
