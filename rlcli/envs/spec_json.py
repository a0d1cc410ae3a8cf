"""A `Spec` as JSON, so that a checkpoint loads without its env."""

import dataclasses
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcli.envs.spaces import Spec

_SPACE_FIELDS = "observation_space", "action_space"


def to_json(spec: Spec) -> dict[str, Any]:
    values = {field.name: getattr(spec, field.name) for field in dataclasses.fields(spec)}
    return values | {name: _space_to_json(values[name]) for name in _SPACE_FIELDS}


def from_json(stored: dict[str, Any]) -> Spec:
    return Spec(**stored | {name: _space_from_json(stored[name]) for name in _SPACE_FIELDS})


def _bound(values: np.ndarray) -> list[str]:
    """As text, since JSON has no infinity; one entry where all are the same."""
    flat = values.ravel().astype(np.float64)
    return [repr(value) for value in (flat[:1] if (flat == flat[0]).all() else flat).tolist()]


def _space_to_json(space: Any) -> dict[str, Any]:
    if isinstance(space, spaces.Dict):
        return {"type": "Dict", "parts": {key: _space_to_json(part) for key, part in space.items()}}
    if isinstance(space, spaces.Tuple):
        return {"type": "Tuple", "parts": [_space_to_json(part) for part in space]}
    if isinstance(space, spaces.Discrete):
        return {"type": "Discrete", "n": int(space.n), "start": int(space.start)}
    if isinstance(space, spaces.MultiDiscrete):
        return {"type": "MultiDiscrete", "nvec": space.nvec.tolist(), "start": space.start.tolist()}
    if isinstance(space, spaces.MultiBinary):
        return {"type": "MultiBinary", "n": np.asarray(space.n).tolist()}
    shape = [int(size) for size in space.shape]
    return {
        "type": "Box",
        "low": _bound(space.low),
        "high": _bound(space.high),
        "shape": shape,
        "dtype": space.dtype.name,
    }


def _space_from_json(stored: dict[str, Any]) -> Any:
    match stored["type"]:
        case "Dict":
            return spaces.Dict([(key, _space_from_json(part)) for key, part in stored["parts"].items()])
        case "Tuple":
            return spaces.Tuple(map(_space_from_json, stored["parts"]))
        case "Discrete":
            return spaces.Discrete(stored["n"], start=stored["start"])
        case "MultiDiscrete":
            return spaces.MultiDiscrete(stored["nvec"], start=stored["start"])
        case "MultiBinary":
            return spaces.MultiBinary(stored["n"])
    dtype = np.dtype(stored["dtype"])
    low, high = (np.resize(np.array(stored[end], np.float64), stored["shape"]) for end in ("low", "high"))
    if dtype.kind in "iu":
        # The largest int64 has no float of its own.
        low, high = (np.clip(end, np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**62)) for end in (low, high))
    return spaces.Box(low.astype(dtype), high.astype(dtype), dtype=dtype.type)
