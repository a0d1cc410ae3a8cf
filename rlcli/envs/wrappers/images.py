"""Wrappers that change an image. OpenCV is slow to import, so it is imported only where it is used."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from gymnasium import spaces

from rlcli.base.settings import Count, LowerCase, Size
from rlcli.envs.spaces import has_channels_first
from rlcli.envs.wrappers.boxes import box, require_box
from rlcli.envs.wrappers.observations import ObservationTransform
from rlcli.envs.wrappers.transform import AgentSpaces


@dataclass
class Resize(ObservationTransform):
    """Resize an image."""

    width: Size = 84
    height: Size = 84
    interpolation: Annotated[Literal["area", "linear"], LowerCase] = "area"

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        import cv2

        space = require_box(space, "an image, shaped (height, width) or (height, width, channels)", axes=(2, 3))
        cv2.setNumThreads(0)
        self._resize = cv2.resize
        self._method = cv2.INTER_AREA if self.interpolation == "area" else cv2.INTER_LINEAR
        self._channels_first = self.finds_channels and has_channels_first(space.shape)
        size = self.height, self.width
        self._shape = (space.shape[0], *size) if self._channels_first else (*size, *space.shape[2:])
        self._dtype = space.dtype if space.dtype in (np.uint8, np.float64) else np.dtype(np.float32)
        return box(space.low.min(), space.high.max(), self._dtype, self._shape)

    def change(self, value: np.ndarray) -> np.ndarray:
        image = np.asarray(value, self._dtype)
        if self._channels_first:
            return np.stack([self._resized(channel) for channel in image])
        # OpenCV drops the last axis of an image with one channel, and the reshape puts it back.
        return self._resized(image).reshape(self._shape)

    def _resized(self, image: np.ndarray) -> np.ndarray:
        return self._resize(image, (self.width, self.height), interpolation=self._method)


@dataclass
class Crop(ObservationTransform):
    """Cut this many pixels off each edge of an image."""

    top: Count = 0
    bottom: Count = 0
    left: Count = 0
    right: Count = 0

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        space = require_box(space, "an image", axes=(2, 3))
        channels_first = has_channels_first(space.shape)
        height, width = space.shape[1:] if channels_first else space.shape[:2]
        if self.top + self.bottom >= height or self.left + self.right >= width:
            raise ValueError(f"would leave nothing of {height} rows and {width} columns")
        rows = slice(self.top, height - self.bottom)
        columns = slice(self.left, width - self.right)
        has_channels_last = len(space.shape) == 3 and not channels_first
        self._kept = (..., rows, columns, slice(None)) if has_channels_last else (..., rows, columns)
        return box(self.change(space.low), self.change(space.high), space.dtype)

    def change(self, value: np.ndarray) -> np.ndarray:
        return np.asarray(value)[self._kept]


@dataclass
class ColorReduction(ObservationTransform):
    """Turn an RGB image grey (`full`), or keep one channel."""

    mode: Annotated[Literal["full", "r", "g", "b"], LowerCase] = "full"

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        space = require_box(space, "an RGB image", axes=(3,))
        self._channels_first = self.finds_channels and has_channels_first(space.shape) and space.shape[0] == 3
        if space.shape[2] != 3 and not self._channels_first:
            raise ValueError("needs an RGB image")
        self._dtype = space.dtype
        size = space.shape[1:] if self._channels_first else space.shape[:2]
        return box(space.low.min(), space.high.max(), space.dtype, size)

    def change(self, value: np.ndarray) -> np.ndarray:
        """From [height, width, 3] or [3, height, width] to [height, width]."""
        import cv2

        if self._channels_first:
            value = np.moveaxis(value, 0, -1)
        if self.mode != "full":
            return value[..., "rgb".index(self.mode)]
        image = value if self._dtype == np.uint8 else np.asarray(value, np.float32)
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(self._dtype, copy=False)
