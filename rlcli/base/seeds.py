"""Every random stream derives from (seed, purpose, index)."""

import functools
import hashlib

import numpy as np

_MASK = 2**31 - 1


@functools.lru_cache(maxsize=256)
def _origin(seed: int, purpose: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}/{purpose}".encode()).digest()[:16], "little")


def derive(seed: int, purpose: str, index: int = 0) -> int:
    """A seed that fits an int32, as simulators want. The mix is one-to-one, so no seed recurs in a stream."""
    value = (_origin(seed, purpose) + index) & _MASK
    for multiplier in (0x2C1B3C6D, 0x297A2D39):
        value = ((value ^ (value >> 15)) * multiplier) & _MASK
    return value ^ (value >> 15)


def stream(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    return np.random.default_rng([_origin(seed, purpose), index])
