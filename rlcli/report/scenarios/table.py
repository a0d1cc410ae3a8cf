"""What each policy scored in each episode, and the statistics of that."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from rlcli.base.console import counted
from rlcli.base.trees import Tree
from rlcli.report.estimates import Estimate
from rlcli.report.statistics import mean_interval

# With fewer, an interval rests on the scores being nearly normal.
_FEW_EPISODES = 10


@dataclass(frozen=True)
class Game:
    episode: int
    # What the env's reset was given, where an episode has a seed of its own.
    seed: int | None
    episode_return: float
    # The scenario's metric, which is NaN if the episode's info lacked it.
    score: float
    length: int
    info: dict[str, float]
    cut: bool
    # The agent that the policy played as, in a competitive game.
    seat: Hashable


@dataclass(frozen=True)
class Line:
    """One policy in one scenario. Arrays are [episodes]."""

    policy: str
    scenario: str
    games: list[Game]
    scores: np.ndarray
    # Each episode's score less the first policy's. None for that policy.
    differences: np.ndarray | None

    @property
    def mean(self) -> Estimate:
        return mean_of(self.scores)

    @property
    def difference(self) -> Estimate | None:
        return None if self.differences is None else mean_of(self.differences)

    @property
    def verdict(self) -> str:
        return "" if self.differences is None else verdict_on(self.differences)

    @property
    def wins(self) -> int | None:
        return None if self.differences is None else int((self.differences > 0).sum())

    @property
    def worst_first(self) -> list[int]:
        """The places of the episodes that have a score."""
        return [place for place in np.argsort(self.scores, stable=True).tolist() if not np.isnan(self.scores[place])]

    @property
    def worst_tenth(self) -> float:
        places = self.worst_first
        return float(np.mean(self.scores[places[: math.ceil(len(places) / 10)]]))

    def info_mean(self, name: str) -> float:
        return mean_of(np.array([game.info.get(name, math.nan) for game in self.games])).value


def mean_of(values: np.ndarray) -> Estimate:
    """With Student's interval. NaN marks a value that is missing."""
    present = values[~np.isnan(values)].tolist()
    if not present:
        return Estimate(math.nan, math.nan, math.nan)
    return Estimate(float(np.mean(present)), *(mean_interval(present) or (math.nan, math.nan)))


def verdict_on(differences: np.ndarray) -> str:
    difference = mean_of(differences)
    if difference.low > 0:
        return "better"
    if difference.high < 0:
        return "worse"
    return "unclear" if differences.any() else "the same"


@dataclass
class Scenario:
    env: str
    # By dotted key.
    changes: Tree
    metric: str
    # By policy. The others are compared with the first.
    games: dict[str, list[Game]] = field(default_factory=dict)


@dataclass
class Table:
    scenarios: dict[str, Scenario] = field(default_factory=dict)
    # The wrappers through which each policy sees the env.
    wrappers: dict[str, list[str]] = field(default_factory=dict)
    _warnings: list[str] = field(default_factory=list)

    def warn(self, warnings: Iterable[str]) -> None:
        self._warnings += warnings

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*self._warnings, *self._doubts()]))

    def _doubts(self) -> Iterator[str]:
        for name, scenario in self.scenarios.items():
            lines = self.lines_of(name)
            count = len(lines[0].games)
            if count < _FEW_EPISODES and len(lines) > 1:
                yield f"Scenario {name} has {counted(count, 'episode')}, too few for an interval to be relied on."
            elif len(lines) > 1 and sum(np.ptp(line.scores) == 0 for line in lines) == len(lines):
                yield f"In scenario {name} every episode scores alike, so they may all be one episode."
            for line in lines:
                if cut := sum(game.cut for game in line.games):
                    yield f"In scenario {name}, eval.max_steps cut {counted(cut, 'episode')} of {line.policy}."
                if missing := int(np.isnan(line.scores).sum()):
                    lacking = f"{counted(missing, 'episode')} of {line.policy}"
                    yield f"In scenario {name}, the score leaves out {lacking}, with no {scenario.metric}."

    def lines_of(self, name: str) -> list[Line]:
        scenario = self.scenarios[name]
        lines: list[Line] = []
        for policy, games in scenario.games.items():
            scores = np.array([game.score for game in games])
            lines.append(Line(policy, name, games, scores, scores - lines[0].scores if lines else None))
        return lines

    @property
    def lines(self) -> list[Line]:
        return [line for name in self.scenarios for line in self.lines_of(name)]

    @property
    def info_names(self) -> list[str]:
        return list(dict.fromkeys(name for line in self.lines for game in line.games for name in game.info))

    def episode_rows(self) -> list[Tree]:
        """Those of `episodes.csv`."""
        names, rows = self.info_names, []
        for line in self.lines:
            for game in line.games:
                row = {"policy": line.policy, "scenario": line.scenario, "episode": game.episode}
                row |= {"return": game.episode_return, "length": game.length}
                row |= {f"info.{name}": game.info.get(name, math.nan) for name in names}
                rows.append(row | {"seed": game.seed} | ({} if game.seat is None else {"agent": str(game.seat)}))
        return rows

    def summary_rows(self) -> list[Tree]:
        """Those of `summary.csv`."""
        names, rows = self.info_names, []
        for line in self.lines:
            row: Tree = {"policy": line.policy, "scenario": line.scenario, "episodes": len(line.games)}
            row["metric"] = self.scenarios[line.scenario].metric
            for name, estimate in (("mean", line.mean), ("difference", line.difference or (math.nan,) * 3)):
                row |= zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True)
            wins = math.nan if line.wins is None else line.wins
            worst = line.worst_first[0]
            row |= {"verdict": line.verdict, "wins": wins, "worst": float(line.scores[worst])}
            row |= {"worst_episode": line.games[worst].episode, "worst_tenth": line.worst_tenth}
            rows.append(row | {f"info.{name}": line.info_mean(name) for name in names})
        return rows

    def as_tree(self) -> Tree:
        return {"summary": self.summary_rows(), "episodes": self.episode_rows(), "warnings": self.warnings}
