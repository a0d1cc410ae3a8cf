"""What a diagnosis reads: a run's config, rows and result, and the summaries of them that several rules share."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import gymnasium
import numpy as np

from rlcli.base.console import counted, plain
from rlcli.base.schedule import Schedule
from rlcli.base.trees import Tree, select
from rlcli.envs.layout import Layout
from rlcli.run.config import RunConfig

_EARLY_ROWS = 6


@dataclass(frozen=True)
class Score:
    """A mean return, and its standard error, which is 0 where the record doesn't give it."""

    mean: float
    error: float
    # What it is the mean of, as in "10 episodes".
    basis: str
    # Each episode's return, if these are the episodes of the run's result.
    returns: tuple[float, ...] = ()

    @classmethod
    def of(cls, returns: Sequence[float] | np.ndarray, basis: str | None = None) -> Self:
        error = float(np.std(returns, ddof=1)) / math.sqrt(len(returns)) if len(returns) > 1 else 0.0
        return cls(float(np.mean(returns)), error, basis or counted(len(returns), "episode"))

    @classmethod
    def of_evaluation(cls, returns: Sequence[float]) -> Self:
        return replace(cls.of(returns), returns=tuple(returns))

    def beats(self, other: "Score", errors: float = 2) -> bool:
        """Whether it is higher by more than that many standard errors, and by more than rounding."""
        rounding = 1e-6 * max(abs(self.mean), abs(other.mean))
        error = math.hypot(self.error, other.error)
        if self.returns and len(self.returns) == len(other.returns):
            # Episodes may differ far more than policies do, as days do, and pairing cancels that.
            error = Score.of(np.subtract(self.returns, other.returns)).error
        return self.mean - other.mean > errors * error + rounding

    def __str__(self) -> str:
        error = f" ± {plain(self.error, 3)}" if self.error else ""
        return f"{plain(self.mean, 4)}{error} ({self.basis})"


@dataclass
class Record:
    """Any part but the config may be missing. A rule that lacks what it needs finds nothing."""

    config: RunConfig
    rows: list[Tree]
    # The steps taken, which for an unfinished run are fewer than `config.steps`.
    steps: int
    # The content of `result.json`, once the run has finished.
    result: Tree | None = None
    layout: Layout | None = None
    # The rest take playing. First, the policy's score, where the run noted none.
    played: Score | None = None
    random: Score | None = None
    # The policy's score and a random one's on more episodes, where the usual ones were too few to tell them apart.
    rematch: tuple[Score, Score] | None = None
    # `sample/` metrics from random play, for a record without its own, and the `length` of those episodes.
    surveyed: dict[str, float] = field(default_factory=dict)

    @property
    def algo(self) -> Tree:
        return self.config.algo

    def setting(self, key: str, default: float = 0.0) -> float:
        """The number that an algorithm's key starts at, or `default` if it has none."""
        try:
            return Schedule.parse(self.algo[key]).start
        except (KeyError, ValueError):
            return default

    def series(self, name: str, start: float = 0, end: float = 1) -> tuple[np.ndarray, np.ndarray]:
        """The steps and values of a metric, between two shares of the run. Several policies' values are averaged."""
        section, _, last = name.partition("/")
        groups = self.layout.groups if self.layout and section in ("algo", "sample") else ()
        names = [name, *(f"{section}/{group.name}/{last}" for group in groups)]
        steps, values = [], []
        for row in self.rows:
            found = [row[each] for each in names if each in row]
            if found and start * self.steps < row["step"] <= end * self.steps:
                steps.append(row["step"])
                values.append(sum(found) / len(found))
        return np.array(steps, int), np.array(values, float)

    def values(self, name: str, start: float = 0, end: float = 1) -> np.ndarray:
        return self.series(name, start, end)[1]

    def latest(self, name: str) -> float | None:
        values = self.values(name)
        return float(values[-1]) if len(values) else None

    @functools.cached_property
    def sizes(self) -> dict[str, float]:
        """Of the observations and rewards, over the whole run."""
        sizes = dict(self.surveyed)
        for name in ("obs_size", "reward_size", "reward_max"):
            if len(sampled := self.values(f"sample/{name}")):
                sizes[name] = float(sampled.max() if name == "reward_max" else sampled.mean())
        return sizes

    @functools.cached_property
    def length(self) -> float:
        """Of the run's longer episodes. If none has ended, all that a copy has played of its first."""
        for name in ("train/length", "eval/length"):
            if len(lengths := self.values(name)):
                return float(np.quantile(lengths, 0.9))
        return self.surveyed.get("length", max(self.steps / self.config.env.n_envs, 1))

    @property
    def has_training_curve(self) -> bool:
        """In a competitive game the seats' returns cancel, however well they play."""
        return len(self.values("train/return")) > 0 and not (self.layout and self.layout.competitive)

    @functools.cached_property
    def evaluations(self) -> list[tuple[int, Score]]:
        rows, episodes = [row for row in self.rows if "eval/return" in row], self.config.eval.episodes
        scale, basis = 1 / math.sqrt(max(episodes - 1, 1)), counted(episodes, "episode")
        return [(row["step"], Score(row["eval/return"], scale * row.get("eval/return_std", 0), basis)) for row in rows]

    @functools.cached_property
    def final(self) -> Score | None:
        if self.result and self.result.get("returns"):
            return Score.of_evaluation(self.result["returns"])
        return self.played or (self.evaluations[-1][1] if self.evaluations else None)

    def training(self, start: float, end: float = 1) -> Score | None:
        """The training episodes between two shares of the run. The scatter of their rows gives the error."""
        steps, returns = self.series("train/return", start, end)
        if not (self.has_training_curve and len(returns)):
            return None
        return Score.of(returns, f"training, steps {round(start * self.steps):,} to {steps[-1]:,}")

    @functools.cached_property
    def untrained(self) -> Score | None:
        """The first training episodes, which stand in for a random policy's where none was played."""
        steps, returns = self.series("train/return")
        if self.config.init or not self.has_training_curve:
            return None
        first_update = max(self.setting("learning_starts"), self.setting("n_steps") * self.config.env.n_envs)
        if steps[0] > max(self.steps / 4, first_update):
            return None
        # One row is as noisy as its neighbours, whose steady rise is no noise.
        changes = np.diff(returns[:_EARLY_ROWS])
        error = float(np.std(changes, ddof=1)) / math.sqrt(2) if len(changes) > 1 else 0.0
        return Score(float(returns[0]), error, f"the first training episodes, up to step {steps[0]:,}")

    @property
    def is_scored_alike(self) -> bool:
        """Whether training's returns can be held against evaluation's. Another env or time limit has its own scale."""
        time_limit = self.config.env.wrappers.get("time_limit") or {}
        is_scheduled = Schedule.is_written(time_limit.get("steps"))
        return not (self.config.eval.env or time_limit.get("train_only") or is_scheduled)

    @property
    def baseline(self) -> Score | None:
        """What an evaluation's score is a gain over."""
        return self.random or (self.untrained if self.is_scored_alike else None)

    @property
    def training_baseline(self) -> Score | None:
        return self.untrained or (self.random if self.is_scored_alike else None)

    @functools.cached_property
    def pass_mark(self) -> float | None:
        """The return at which the env's makers call it solved, if it is evaluated as they registered it."""
        env = self.config.evaluation_env()
        spec = gymnasium.registry.get(env.id)
        return spec.reward_threshold if spec and not env.kwargs and not env.reset_options else None

    @property
    def loses_to_its_baseline(self) -> bool:
        """Whether the policy that `eval.baseline` names is clearly better."""
        _, high = select(self.result or {}, "baseline.difference_interval") or (None, None)
        return high is not None and high < 0

    @property
    def is_solved(self) -> bool:
        return self.final is not None and self.pass_mark is not None and self.final.mean >= self.pass_mark

    @property
    def has_continuous_actions(self) -> bool:
        return self.layout is not None and any(group.spec.actions.continuous for group in self.layout.groups)
