"""The batch form of the checks in `Spec.write`: what one agent sees in every copy, as arrays that fit its spaces."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from gymnasium import spaces

from rlcli.base.console import note_once
from rlcli.envs.apis import Info
from rlcli.envs.batches.env import Part
from rlcli.envs.batches.values import CopyMisfit, Nested, as_array, choose_rows, holds_objects, map_leaves
from rlcli.envs.leaves import Leaf, assemble, brief, leaves_of, pick, walk
from rlcli.envs.misfits import Misfit, fitted
from rlcli.envs.spaces import MASK_KEY, Arrays, Spec, find_mask

_BOOL = np.dtype(bool)


@dataclass
class View:
    """Its arrays may be the env's own, so nothing writes to them."""

    observation: Nested
    # [copies, options]
    mask: np.ndarray | None
    # The copies that have no usable observation, if there are any: [copies].
    broken: np.ndarray | None = None

    def rows(self, copies: np.ndarray) -> "View":
        """The view of these copies alone, none of which is broken."""
        observation = map_leaves(lambda values: values[copies], self.observation)
        return View(observation, None if self.mask is None else self.mask[copies])

    def as_inputs(self, spec: Spec) -> Arrays:
        """The policy's inputs, apart from the global state."""
        inputs = {name: pick(self.observation, leaf.path) for name, leaf in spec.leaves.items()}
        if spec.masked:
            shape = len(next(iter(inputs.values()))), sum(spec.actions.choices)
            inputs["mask"] = np.ones(shape, bool) if self.mask is None else self.mask
            if inputs["mask"].shape != shape:
                raise Misfit(
                    f"The {MASK_KEY} has {inputs['mask'].shape[1]} entries for each copy, "
                    f"but {brief(spec.action_space)} has {shape[1]} options."
                )
        elif self.mask is not None and spec.actions.choices:
            note_once(f"Warning: the {MASK_KEY} in the env's info is ignored, since the info of its reset had none.")
        return inputs


class Reader:
    """Finds a misfit in the whole batch at once, and leaves it to the check of one row to word the message.

    `must_fit`, [copies], marks the rows in which a misfit is an error. Others are terminal, or are not playing.
    """

    def __init__(self, observation_space: spaces.Space, action_space: spaces.Space) -> None:
        self._space, self._action_space = observation_space, action_space
        self._has_choices = _has_choices(action_space)
        self._leaves = {
            ".".join(["observation", *map(str, leaf.path)]): leaf for leaf in leaves_of(self._space, "observation")
        }

    def read(self, part: Part, must_fit: np.ndarray) -> View:
        observations, infos = part
        arrays, broken = {}, None
        for name, leaf in self._leaves.items():
            values = as_array(_picked(observations, leaf, name))
            is_numeric = isinstance(values, np.ndarray) and values.dtype.kind in "fiub"
            dtype = values.dtype if is_numeric else np.dtype(np.float64)
            values = fitted(values, (len(must_fit), *leaf.shape), dtype, f"batch's {name}")
            if leaf.is_categorical or (leaf.dtype == np.uint8 and dtype != np.uint8):
                values, misfits = _whole_numbers(leaf, values, name, must_fit)
                broken = _either(broken, misfits)
            arrays[leaf.path] = values
        observation = assemble(self._space, arrays.__getitem__)
        return View(observation, self._masks(observations, infos, must_fit), broken)

    def with_finals(self, view: View, finals: Part | None, ended: np.ndarray, must_fit: np.ndarray) -> View:
        """`view`, with the observation that ended the episode in each copy that the env has reset already."""
        if finals is None:
            if must_fit.any():
                note_once("Warning: the env's infos have no final_obs, so the observation before stands in for it.")
            return View(view.observation, view.mask, _either(view.broken, ended))
        observations, infos = finals
        broken = None
        if holds_objects(observations) or isinstance(observations, list):
            observations, broken = self._stacked(observations, ended, must_fit)
        final = self.read((observations, infos), must_fit)
        mask = view.mask
        if mask is not None:
            has_own = final.mask is not None and final.mask.shape == mask.shape
            mask = choose_rows(ended, final.mask if has_own else np.ones_like(mask), mask)
        broken = _either(broken, None if final.broken is None else final.broken & ended)
        return View(choose_rows(ended, final.observation, view.observation), mask, _either(view.broken, broken))

    def _stacked(self, finals: Nested, ended: np.ndarray, must_fit: np.ndarray) -> tuple[Nested, np.ndarray]:
        """A batch of the observations that were given as an object for each copy, and the rows that it lacks."""
        arrays = {leaf.path: np.zeros((len(ended), *leaf.shape), leaf.dtype) for leaf in self._leaves.values()}
        broken = ended.copy()
        for copy in np.flatnonzero(ended).tolist():
            with _in_row(copy, must_fit):
                for name, leaf in self._leaves.items():
                    arrays[leaf.path][copy] = leaf.checked(as_array(_picked(finals[copy], leaf, name)), name)
                broken[copy] = False
        return assemble(self._space, arrays.__getitem__), broken

    def _masks(self, observations: Nested, infos: Info, must_fit: np.ndarray) -> np.ndarray | None:
        given = find_mask(observations, infos) if self._has_choices else None
        if given is None:
            return None
        flat = _flat_masks(given, self._action_space, len(must_fit))
        masks = flat.astype(bool)
        if flat.dtype != bool and not np.array_equal(masks, flat):
            for copy in np.flatnonzero((masks != flat).any(1) & must_fit).tolist():
                with _in_row(copy, must_fit):
                    fitted(flat[copy], flat.shape[1:], _BOOL, MASK_KEY)
        # A VectorEnv's infos say under `_key` which copies have `key`. The others may take any action.
        if given is infos.get(MASK_KEY) and isinstance(has_one := infos.get(f"_{MASK_KEY}"), np.ndarray):
            masks[~has_one] = True
        return masks


def _picked(observations: Nested, leaf: Leaf, name: str) -> Nested:
    try:
        return pick(observations, leaf.path)
    except (KeyError, IndexError, TypeError):
        raise Misfit(f"There is no {name}, which the space declares.") from None


def _either(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    if first is None or second is None:
        return second if first is None else first
    return first | second


def _whole_numbers(
    leaf: Leaf, values: np.ndarray, name: str, must_fit: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """`values` in the leaf's type, and the rows that its type or its options can't hold, if there are any."""
    numbers = values.reshape(len(values), leaf.size)
    low, high = (leaf.starts, leaf.starts + leaf.sizes) if leaf.is_categorical else (0, 256)
    fits = (numbers >= low) & (numbers < high)
    if numbers.dtype.kind == "f":
        fits &= numbers == np.floor(numbers)
    if fits.all():
        return values.astype(leaf.dtype, copy=False), None
    broken = np.any(~fits, axis=1)
    for copy in np.flatnonzero(broken & must_fit).tolist():
        with _in_row(copy, must_fit):
            leaf.checked(values[copy], name)
    return np.where(fits, numbers, low).astype(leaf.dtype).reshape(values.shape), np.asarray(broken)


def _has_choices(space: spaces.Space) -> bool:
    return any(not isinstance(leaf, spaces.Box) for _, leaf in walk(space))


def _flat_masks(mask: Nested, space: spaces.Space | None, copies: int | None) -> np.ndarray:
    """[copies, options], from a mask that may be nested as its action space is. Without `copies` it is one copy's."""
    mask = as_array(mask)
    if holds_objects(mask) and copies:
        rows = {copy: _flat_masks(own, space, None)[0] for copy, own in enumerate(mask) if own is not None}
        flat = np.ones((copies, len(next(iter(rows.values()), ()))))
        for copy, row in rows.items():
            if row.shape != flat.shape[1:]:
                raise CopyMisfit(f"The {MASK_KEY} has {row.size} entries, and another copy's {flat.shape[1]}.", copy)
            flat[copy] = row
        return flat
    parts: list[tuple[Nested, spaces.Space | None]]
    if isinstance(mask, Mapping) and isinstance(space, spaces.Dict):
        try:
            parts = [(mask[key], own) for key, own in space.items() if _has_choices(own)]
        except KeyError as missing:
            raise Misfit(f"The {MASK_KEY} has no entry for the action's {missing}.") from None
    elif isinstance(mask, Mapping):
        parts = [(own, None) for key, own in mask.items() if not str(key).startswith("_")]
    elif isinstance(mask, tuple) or (isinstance(mask, list) and not copies):
        parts = [(own, None) for own in mask]
    else:
        array = np.asarray(mask)
        if copies and array.shape[:1] != (copies,):
            raise Misfit(f"The batch's {MASK_KEY} has shape {array.shape}, for {copies} copies.")
        return array.reshape(copies or 1, -1)
    return np.concatenate([_flat_masks(own, own_space, copies) for own, own_space in parts], axis=1)


@contextlib.contextmanager
def _in_row(copy: int, must_fit: np.ndarray) -> Iterator[None]:
    """A misfit in here is an error that names the copy, or is passed over if that copy needn't fit."""
    try:
        yield
    except Misfit as misfit:
        if must_fit[copy]:
            raise CopyMisfit(str(misfit), copy) from None
