"""A uniform sample of all the decisions ever offered to it, in fixed memory."""

import numpy as np

from rlcli.base.state import State
from rlcli.data.batches import Rollout
from rlcli.envs.spaces import Arrays, Spec


class Reservoir:
    def __init__(self, spec: Spec, size: int) -> None:
        fields = spec.inputs | {"action": ((spec.actions.size,), np.dtype(np.float32))}
        self._data = {name: np.zeros((size, *shape), dtype) for name, (shape, dtype) in fields.items()}
        self._size, self.seen = size, 0

    def add(self, rollout: Rollout, chosen: np.ndarray, rng: np.random.Generator) -> None:
        """Offer the `chosen` rows. Once it is full, offer number n takes a slot with a chance of size / n."""
        numbers = self.seen + np.arange(np.count_nonzero(chosen))
        places = np.where(numbers < self._size, numbers, rng.integers(numbers + 1))
        kept = places < self._size
        for name, array in self._data.items():
            array[places[kept]] = rollout[name][chosen][kept]
        self.seen += len(numbers)

    def sample(self, count: int, rng: np.random.Generator) -> Arrays:
        rows = rng.integers(min(self.seen, self._size), size=count)
        return {name: array[rows] for name, array in self._data.items()}

    def state_dict(self) -> State:
        return {"seen": self.seen, "data": {name: array[: self.seen] for name, array in self._data.items()}}

    def load_state_dict(self, state: State) -> None:
        self.seen = state["seen"]
        for name, values in state["data"].items():
            self._data[name][: len(values)] = values
