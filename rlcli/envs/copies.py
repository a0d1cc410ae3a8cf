"""What the copies of an env are to play, and what they report of each game."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from rlcli.base.seeds import derive
from rlcli.base.trees import Tree, merge
from rlcli.envs.apis import Env
from rlcli.envs.config import Case, EnvConfig
from rlcli.envs.infos import Value
from rlcli.envs.layout import Layout

ENDLESS = range(2**62)
_ANY_CASE = Case()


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
    # If there are any, episode `i` is case `i`.
    cases: tuple[Case, ...] = ()
    # Whether the steppers keep each step's `Outcome`.
    is_traced: bool = False

    @property
    def training(self) -> bool:
        return self.purpose == "train"

    def seed_of(self, episode: int) -> int:
        own = self._case(episode).seed
        return derive(self.seed, self.purpose, episode) if own is None else own

    def options_of(self, episode: int) -> Tree:
        """Its reset options, whose schedules are still to be read."""
        options = self.config.reset_options
        return merge(options, self._case(episode).options) if self.cases else options

    def _case(self, episode: int) -> Case:
        # A copy that has played its last episode is reset once more.
        return self.cases[episode % len(self.cases)] if self.cases else _ANY_CASE

    def with_workers(self, workers: int) -> "Plan":
        return replace(self, config=self.config.model_copy(update={"workers": workers}))


@dataclass
class Outcome:
    """What a trace needs of a copy's latest step, beyond what the board holds."""

    episode: int
    # Each agent's raw rewards in the episode so far, and what its latest info held.
    returns: dict[Hashable, float]
    infos: Mapping[Hashable, Mapping[str, Value]]


@dataclass
class Episode:
    """A whole game, scored in the env's raw rewards."""

    index: int
    # Each agent's return.
    returns: dict[Hashable, float]
    length: int
    # The numbers in the game's last info, and the totals that `env.info` asks for.
    info: dict[str, float] = field(default_factory=dict)
    # Whether the plan's `max_steps` ended it.
    cut: bool = False
    # In the evaluation of a competitive game, each agent's own such numbers, of which `info` holds the means.
    info_by_agent: dict[Hashable, dict[str, float]] = field(default_factory=dict)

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
