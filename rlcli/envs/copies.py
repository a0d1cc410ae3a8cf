"""What the copies of an env are to play, and what they report of each game."""

import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import SupportsFloat

import numpy as np

from rlcli.envs.apis import Env
from rlcli.envs.config import EnvConfig
from rlcli.envs.layout import Layout

ENDLESS = range(2**62)


@dataclass(frozen=True)
class Plan:
    """What a batch of copies plays. Copy `i` of `n` takes `episodes[i::n]`, each seeded by its own index."""

    config: EnvConfig
    layout: Layout
    seed: int
    copies: int
    # Names the stream of episode seeds, so that training and evaluation play different episodes.
    purpose: str = "train"
    episodes: range = ENDLESS
    # An episode is cut short after this many steps. 0 sets no limit.
    max_steps: int = 0
    # Called with the env after each reset and step, in this process.
    watch: Callable[[Env], None] | None = None
    # Whether a copy that has finished a game waits, at the start of the next, to be released.
    pauses: bool = False

    @property
    def training(self) -> bool:
        return self.purpose == "train"

    def with_workers(self, workers: int) -> "Plan":
        return replace(self, config=self.config.model_copy(update={"workers": workers}))


@dataclass
class Episode:
    """A whole game, scored in the env's raw rewards."""

    index: int
    # Each agent's return.
    returns: dict[Hashable, float]
    length: int
    # The numbers in the game's last info.
    info: dict[str, float] = field(default_factory=dict)
    # Whether the plan's `max_steps` ended it.
    cut: bool = False

    @property
    def mean_return(self) -> float:
        return sum(self.returns.values()) / len(self.returns)


@dataclass
class EpisodeBatch:
    """The games that one step of a batched env ended. It has an `Episode`'s fields, each as an array: [games]."""

    index: np.ndarray
    returns: dict[Hashable, np.ndarray]
    length: np.ndarray
    # NaN for a game whose last info lacked that number.
    info: dict[str, np.ndarray]
    cut: np.ndarray

    @property
    def mean_return(self) -> np.ndarray:
        return np.asarray(sum(self.returns.values())) / len(self.returns)

    def __iter__(self) -> Iterator[Episode]:
        for game, index in enumerate(self.index.tolist()):
            returns = {agent: float(values[game]) for agent, values in self.returns.items()}
            info = {name: float(values[game]) for name, values in self.info.items() if not np.isnan(values[game])}
            yield Episode(index, returns, int(self.length[game]), info, bool(self.cut[game]))


# Games in the order that they ended. Training keeps a batch whole, so that it runs no Python for each game.
Finished = list[Episode | EpisodeBatch]


def one_by_one(finished: Finished) -> list[Episode]:
    return [episode for entry in finished for episode in (entry if isinstance(entry, EpisodeBatch) else [entry])]


def _is_finite(number: SupportsFloat) -> bool:
    try:
        return math.isfinite(number)
    except OverflowError:
        # An integer too large for a float, such as a board's code.
        return False


def numbers_in(infos: Iterable[object]) -> dict[str, float]:
    """The mean of each finite number in these infos."""
    found: dict[str, list[float]] = {}
    for info in infos:
        if not isinstance(info, Mapping):
            continue
        for key, value in info.items():
            if isinstance(value, np.ndarray) and value.shape in ((), (1,)):
                value = value.item()
            if isinstance(value, numbers.Real | np.bool_) and _is_finite(value):
                found.setdefault(str(key), []).append(float(value))
    return {key: sum(values) / len(values) for key, values in found.items()}
