"""The nested arrays or tensors that a batched env gives and takes."""

import itertools
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv

from rlcli.envs.apis import Info
from rlcli.envs.leaves import leaves_of, pick
from rlcli.envs.misfits import Misfit

# An array of [copies, ...], or mappings and tuples of them, as a space that only the user knows has it.
Nested: TypeAlias = Any


class CopyMisfit(Misfit):
    """A misfit in one copy's row of a batch."""

    def __init__(self, message: str, copy: int) -> None:
        super().__init__(message)
        self.copy = copy


def culprit(error: BaseException) -> str:
    """The subject of a message about `error`: the copy that failed, if that can be told."""
    if isinstance(error, CopyMisfit):
        return f"copy {error.copy} of the env"
    # A SyncVectorEnv calls a method of each of its copies in turn.
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    for caller, called in itertools.pairwise(owners):
        if isinstance(caller, SyncVectorEnv):
            for copy, env in enumerate(caller.envs):
                if env is called:
                    return f"copy {copy} of the env"
    return "the batched env"


def map_leaves(function: Callable[..., object], value: Nested, *others: Nested) -> Nested:
    """`function` of each leaf of `value`, and of the same leaf of `others`."""
    if isinstance(value, np.ndarray):
        return function(value, *others)
    if isinstance(value, Mapping):
        return {key: map_leaves(function, part, *(other[key] for other in others)) for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple(map_leaves(function, *parts) for parts in zip(value, *others, strict=True))
    return function(value, *others)


def per_row(values: np.ndarray, batch: np.ndarray) -> np.ndarray:
    """`values`, [copies], with the axes that make it broadcast over `batch`, [copies, ...]."""
    return values.reshape((-1,) + (1,) * (batch.ndim - 1))


def choose_rows(rows: np.ndarray, chosen: Nested, others: Nested) -> Nested:
    """A new batch, from `chosen` in the copies that the mask `rows` marks and from `others` in the rest."""
    (indices,) = rows.nonzero()

    def choose(other: np.ndarray, own: np.ndarray) -> np.ndarray:
        mixed = other.astype(np.result_type(other, own))
        mixed[indices] = own.take(indices, 0)
        return mixed

    return map_leaves(choose, others, chosen)


def flattened(space: spaces.Space, batch: Nested) -> np.ndarray:
    """Gymnasium's `flatten` of each row: [copies, size]."""
    parts = []
    for leaf in leaves_of(space, "observation"):
        values = pick(batch, leaf.path).reshape(-1, leaf.size)
        if leaf.is_categorical:
            indices = (values - leaf.starts).T
            parts += [own[:, None] == np.arange(size) for own, size in zip(indices, leaf.sizes, strict=True)]
        else:
            parts.append(values)
    return np.concatenate(parts, axis=1)


def is_tensor(value: object) -> bool:
    # An env that gives tensors has imported torch already.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def device_of(value: Nested) -> object | None:
    """Where the tensors in a nested value are, if it has any."""
    leaves: list[Nested] = []
    map_leaves(leaves.append, value)
    return next((leaf.device for leaf in leaves if is_tensor(leaf)), None)


def as_array(value: Nested) -> Nested:
    """A tensor as an array. Anything else stays as it is."""
    if type(value) is np.ndarray or not is_tensor(value):
        return value
    # NumPy has no bfloat16.
    is_bfloat = value.dtype == sys.modules["torch"].bfloat16
    return (value.float() if is_bfloat else value).numpy(force=True)


def as_tensors(value: Nested, device: object) -> Nested:
    return map_leaves(lambda array: sys.modules["torch"].as_tensor(array, device=device), value)


def holds_objects(value: object) -> bool:
    """Gymnasium batches what it can't stack as an object for each copy."""
    return isinstance(value, np.ndarray) and value.dtype == object


def as_infos(infos: object) -> Info:
    """Infos as a VectorEnv gives them: an array for each key. An env may instead give none, or a dict for each copy."""
    if isinstance(infos, dict):
        return infos
    if infos is None or isinstance(infos, Mapping):
        return dict(infos or {})
    if not isinstance(infos, list | tuple | np.ndarray) or not all(isinstance(own, dict | None) for own in infos):
        raise Misfit(f"Its infos should be a dict of arrays, but are a {type(infos).__name__}.")
    columns: dict[str, np.ndarray] = {}
    for copy, info in enumerate(infos):
        for key, value in (info or {}).items():
            if key not in columns:
                columns[key] = np.full(len(infos), None)
            columns[key][copy] = value
    return dict(columns)
