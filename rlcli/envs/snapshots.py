"""An env's own `state_dict()`, in a form that a checkpoint holds without pickle and gives back with its types."""

import contextlib
import io
import json
import sys
import zlib
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeGuard

import gymnasium
import numpy as np
from gymnasium.vector import VectorWrapper
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from rlcli.base.console import note_once
from rlcli.base.errors import FAILURES, explain
from rlcli.base.state import Checkpointed, State
from rlcli.envs.batches.values import as_array, is_tensor

_WRAPPERS = gymnasium.Wrapper, VectorWrapper, BaseWrapper, BaseParallelWrapper
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set}
_BIT_GENERATORS = "PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"


class Unsavable(Exception):
    """A value of a type that only pickle could hold."""


def layers_of(env: object) -> Iterator[object]:
    """From the outermost wrapper to the env itself."""
    yield env
    while isinstance(env, _WRAPPERS):
        env = env.env
        yield env


def offers_state(layer: object) -> TypeGuard[Checkpointed]:
    # Asked of the class, as some wrappers pass any attribute on.
    return all(callable(getattr(type(layer), name, None)) for name in ("state_dict", "load_state_dict"))


def layers_with_state(env: object) -> list[Checkpointed]:
    return [layer for layer in layers_of(env) if offers_state(layer)]


def snapshot(layers: Sequence[Checkpointed], own: object) -> State:
    """The entry for a stepper's state, with the `layers`' states and the stepper's `own`. It is empty if that fails."""
    try:
        return {"snapshot": {"layers": [pack(layer.state_dict()) for layer in layers], "own": pack(own)}}
    except Unsavable as error:
        problem = f"it holds a {error}. Use arrays, tensors, numbers and strings, in dicts, lists and tuples."
    except FAILURES as error:
        problem = f"it failed. {explain(error)}"
    # The run is worth more than an exact resume, which it may never need.
    note_once(f"Warning: a resume will do without the env's state_dict(), as {problem}")
    return {}


def restore(layers: Sequence[Checkpointed], state: State) -> Any:
    """Load the `snapshot` in a stepper's state into `layers`, and return its `own`. None if it has none for them."""
    saved = state.get("snapshot")
    if saved is None or len(saved["layers"]) != len(layers):
        return None
    for layer, packed in zip(layers, saved["layers"], strict=True):
        layer.load_state_dict(unpack(packed))
    return unpack(saved["own"])


def attribute_checksums(layer: object) -> dict[str, int]:
    """Of each attribute that a state could hold."""
    checksums = {}
    for name, value in getattr(layer, "__dict__", {}).items():
        with contextlib.suppress(Unsavable, *FAILURES):
            checksums[name] = zlib.crc32(json.dumps(pack(value), default=zlib.crc32).encode())
    return checksums


def pack(value: Any) -> object:
    """A copy of `value` in JSON values and arrays of bytes. Anything but a JSON scalar becomes `[kind, ...]`."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return ["array" if isinstance(value, np.ndarray) else "scalar", _npy(value)]
    if is_tensor(value):
        return ["tensor", _npy(as_array(value)), str(value.dtype).removeprefix("torch."), str(value.device)]
    if kind is bytes:
        return ["bytes", np.frombuffer(value, np.uint8)]
    if isinstance(value, Mapping):
        return ["dict", [[pack(key), pack(part)] for key, part in value.items()]]
    if kind in _COLLECTIONS.values():
        return [kind.__name__, [pack(part) for part in value]]
    if kind is deque:
        return ["deque", [pack(part) for part in value], value.maxlen]
    if kind is np.random.Generator and type(value.bit_generator).__name__ in _BIT_GENERATORS:
        return ["generator", pack(value.bit_generator.state)]
    if kind is getattr(sys.modules.get("torch"), "Generator", None):
        return ["torch generator", pack(value.get_state()), str(value.device)]
    raise Unsavable(f"{kind.__module__}.{kind.__name__}")


def unpack(packed: Any) -> Any:
    match packed:
        case ["array", data]:
            return _from_npy(data)
        case ["scalar", data]:
            return _from_npy(data)[()]
        case ["tensor", data, dtype, device]:
            torch = sys.modules["torch"]
            return torch.as_tensor(_from_npy(data)).to(device, getattr(torch, dtype))
        case ["bytes", data]:
            return data.tobytes()
        case ["dict", pairs]:
            return {unpack(key): unpack(part) for key, part in pairs}
        case ["deque", parts, limit]:
            return deque(map(unpack, parts), limit)
        case ["generator", state]:
            return _generator(unpack(state))
        case ["torch generator", state, device]:
            return sys.modules["torch"].Generator(device).set_state(unpack(state))
        case [kind, parts]:
            return _COLLECTIONS[kind](map(unpack, parts))
    return packed


def _npy(value: np.ndarray | np.generic) -> np.ndarray:
    """NumPy's own format keeps every type of number, and the order in memory, on which a sum's rounding depends."""
    if value.dtype.hasobject:
        raise Unsavable("NumPy array of objects")
    file = io.BytesIO()
    np.save(file, value, allow_pickle=False)
    return np.frombuffer(file.getvalue(), np.uint8)


def _from_npy(data: np.ndarray) -> np.ndarray:
    return np.load(io.BytesIO(data.tobytes()), allow_pickle=False)


def _generator(state: State) -> np.random.Generator:
    bits = {name: getattr(np.random, name) for name in _BIT_GENERATORS}[state["bit_generator"]]()
    bits.state = state
    return np.random.Generator(bits)
