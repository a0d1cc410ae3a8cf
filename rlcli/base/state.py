"""What a checkpoint is made of: named parts, which all save and load themselves in one way."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

# JSON values, arrays and chunks, nested in dicts and lists.
State = dict[str, Any]


class Checkpointed(Protocol):
    """The protocol of torch's modules, which every part of a run follows."""

    def state_dict(self) -> object:
        """All that the part needs to go on from here."""

    def load_state_dict(self, state: Any, /) -> object:
        """Take back what `state_dict` gave. Tensors come back as NumPy arrays, and tuples as lists."""


class Parts(dict[str, Checkpointed]):
    """Parts by name. The names are stored, so they can't change."""

    def state_dict(self) -> State:
        return {name: part.state_dict() for name, part in self.items()}

    def load_state_dict(self, state: Mapping[str, object]) -> None:
        """A part that the checkpoint lacks, such as a callback added since, keeps its fresh state."""
        for name, part in self.items():
            if state.get(name) is not None:
                part.load_state_dict(state[name])


@dataclass
class RandomState:
    """A NumPy generator as a part of a checkpoint."""

    rng: np.random.Generator

    def state_dict(self) -> State:
        return dict(self.rng.bit_generator.state)

    def load_state_dict(self, state: State) -> None:
        self.rng.bit_generator.state = state


@dataclass(frozen=True)
class Chunk:
    """A piece of some large state. A checkpoint writes only the pieces that have changed since the one before."""

    # Within one run, the same place and version always mean the same content.
    version: int
    read: Callable[[], dict[str, np.ndarray]]
