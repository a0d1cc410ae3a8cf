"""What the wrappers of observations do to one agent in every copy of a batched env."""

from typing import TypeVar

import numpy as np
from gymnasium import spaces

from rlcli.envs.batches.values import CopyMisfit, Nested, flattened, map_leaves
from rlcli.envs.batches.views import Reader, View
from rlcli.envs.spaces import MASK_KEY
from rlcli.envs.wrappers import agents, history, lambdas, observations
from rlcli.envs.wrappers.batch_forms import BatchForm, row_by_row
from rlcli.envs.wrappers.boxes import zeros_of
from rlcli.envs.wrappers.observations import ObservationTransform

WrapperT = TypeVar("WrapperT", bound=ObservationTransform, covariant=True)


class _Change(BatchForm[WrapperT]):
    """Changes the observation, or the entry that the wrapper's `key` names."""

    def setup(self) -> None:
        # The spaces of what it changes.
        self.before, self.after = self._part(self.inner.observation_space), self._part(self.outer.observation_space)

    def _part(self, whole: Nested) -> Nested:
        return whole if self.wrapper.key is None else whole[self.wrapper.key]

    def change(self, batch: Nested, begun: np.ndarray | None) -> Nested:
        raise NotImplementedError

    def observe(self, view: View, begun: np.ndarray | None) -> View:
        key = self.wrapper.key
        if key is None:
            return View(self.change(view.observation, begun), view.mask)
        return View({**view.observation, key: self.change(view.observation[key], begun)}, view.mask)


class Broadcast(_Change[ObservationTransform]):
    """For a wrapper whose own arithmetic broadcasts over the copies."""

    def change(self, batch: np.ndarray, begun: np.ndarray | None) -> Nested:
        return self.wrapper.change(batch)


class ImageByImage(_Change[ObservationTransform]):
    """OpenCV takes one image at a time."""

    def change(self, batch: np.ndarray, begun: np.ndarray | None) -> np.ndarray:
        return row_by_row(self.wrapper.change, batch, len(batch))


class Reshape(_Change[observations.Reshape]):
    def change(self, batch: np.ndarray, begun: np.ndarray | None) -> np.ndarray:
        return batch.reshape(-1, *self.after.shape)


class Flatten(_Change[observations.Flatten]):
    def change(self, batch: Nested, begun: np.ndarray | None) -> Nested:
        if not isinstance(self.after, spaces.Dict):
            return flattened(self.before, batch).astype(self.after.dtype, copy=False)
        source = spaces.Dict([(key, part) for key, part in self.before.items() if key != MASK_KEY])
        vectors = flattened(source, batch).astype(self.after["observation"].dtype, copy=False)
        return {"observation": vectors, MASK_KEY: batch[MASK_KEY]}


class AgentIndicator(_Change[agents.AgentIndicator]):
    def setup(self) -> None:
        super().setup()
        # The wrapper's answer to zeros is the indicator, with room for the observation.
        self._blank = np.asarray(self.wrapper.change(zeros_of(self.before)))

    def change(self, batch: np.ndarray, begun: np.ndarray | None) -> Nested:
        if isinstance(self.before, spaces.Discrete):
            return self.wrapper.change(batch)
        values = batch.reshape(len(batch), *self._blank.shape[:-1], -1)
        marked = np.repeat(self._blank[None], len(batch), axis=0)
        marked[..., : values.shape[-1]] = values
        return marked


class PadObservations(_Change[agents.PadObservations]):
    def change(self, batch: np.ndarray, begun: np.ndarray | None) -> np.ndarray:
        padded = np.zeros((len(batch), *self.after.shape), batch.dtype)
        padded[tuple(map(slice, batch.shape))] = batch
        return padded


class FrameStack(_Change[history.FrameStack]):
    def setup(self) -> None:
        super().setup()
        self.state["frames"] = np.zeros((self.copies, *self.after.shape), self.after.dtype)
        self._frame_shape = (*self.before.shape, 1) if len(self.before.shape) == 2 else self.before.shape
        self._axis = 1 if self.wrapper.axis == 0 else -1

    def change(self, batch: np.ndarray, begun: np.ndarray | None) -> np.ndarray:
        frames = self.state["frames"]
        frame = batch.astype(frames.dtype, copy=False).reshape(-1, *self._frame_shape)
        if begun is not None:
            padding = frame if self.wrapper.padding == "first" else np.zeros_like(frame)
            frames[begun] = first = np.concatenate([*[padding] * (self.wrapper.n - 1), frame], self._axis)
            return first
        # As for one copy, a shift of the flat array moves the frames along, and the new ones cover what it spills.
        channels = frame.shape[self._axis]
        shift = frame[0].size if self._axis == 1 else channels
        moved = self.state["frames"] = np.empty_like(frames)
        moved.reshape(-1)[:-shift] = frames.reshape(-1)[shift:]
        moved.swapaxes(self._axis, -1)[..., -channels:] = frame.swapaxes(self._axis, -1)
        return moved


class MaxObservation(_Change[history.MaxObservation]):
    def setup(self) -> None:
        super().setup()
        self.state["recent"] = np.zeros((self.wrapper.memory, self.copies, *self.after.shape), self.after.dtype)

    def change(self, batch: np.ndarray, begun: np.ndarray | None) -> np.ndarray:
        recent = self.state["recent"]
        if begun is not None:
            recent[:, begun] = batch
            return batch
        recent[:-1] = recent[1:]
        recent[-1] = batch
        return recent.max(0)


class DelayObservations(_Change[history.DelayObservations]):
    def setup(self) -> None:
        super().setup()
        self.state["queue"] = np.zeros((self.wrapper.delay + 1, self.copies, *self.after.shape), self.after.dtype)

    def change(self, batch: np.ndarray, begun: np.ndarray | None) -> np.ndarray:
        queue = self.state["queue"]
        if begun is not None:
            queue[:, begun] = zeros_of(self.after)
            queue[-1, begun] = batch
            return queue[0, begun]
        queue[:-1] = queue[1:]
        queue[-1] = batch
        return queue[0]


class ObservationLambda(BatchForm[lambdas.ObservationLambda]):
    def setup(self) -> None:
        self._reader = Reader(self.outer.observation_space, self.outer.action_space)

    def observe(self, view: View, begun: np.ndarray | None) -> View:
        copies = self.copies if begun is None else len(begun)
        if self.wrapper.vectorized:
            # A copy, since the function may write to it.
            result = self.wrapper.call(map_leaves(np.array, view.observation))
        else:
            result = row_by_row(self.wrapper.call, view.observation, copies)
        try:
            return self._reader.read((result, {MASK_KEY: view.mask}), np.ones(copies, bool))
        except CopyMisfit as misfit:
            raise CopyMisfit(str(misfit), misfit.copy if begun is None else int(begun[misfit.copy])) from None
