"""What every built-in wrapper has in common."""

import functools
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from rlcli.base.seeds import stream
from rlcli.envs.apis import OneEnv, kind_of
from rlcli.envs.make import KIND_NAMES


class Wrapper:
    """A built-in wrapper: a dataclass of its arguments. A host, which is a real env, applies it.

    Given an env that it can't take, it raises a ValueError whose text follows the word "it": "needs an image".
    """

    # Arguments that may follow a schedule. The others shape a space or a buffer.
    schedulable: ClassVar[tuple[str, ...]] = ()
    # Its name in the stack, which keeps its random stream apart from the others'.
    name = ""
    # Whether an image may have its channels first: `env.channels_first`.
    finds_channels = False
    _seed: int | None = None

    def wrap(self, env: OneEnv) -> OneEnv:
        """The host that applies this wrapper to `env`."""
        raise NotImplementedError

    def instances(self) -> Sequence["Wrapper"]:
        """After `wrap`, the objects that the host reads the arguments from."""
        return [self]

    def reseed(self, seed: int | None) -> None:
        """An unseeded reset carries the stream on, as Gymnasium's envs do."""
        if seed is not None:
            self._seed = seed
            # Most wrappers draw nothing, so the generator is made again only when it is next used.
            self.__dict__.pop("rng", None)

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        if self._seed is None:
            return np.random.default_rng()
        return stream(self._seed, self.name)


def require_api(env: OneEnv, *kinds: str) -> None:
    """Refuse an env that is of none of these kinds."""
    if kind_of(env) not in kinds:
        wanted = " or ".join(name for kind, name in KIND_NAMES.items() if kind in kinds)
        raise ValueError(f"needs a {wanted} env, and this one is {KIND_NAMES[kind_of(env)]}")
