"""What a run, and a trial of several runs, is worth to a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from rlcli.base.files import read_rows
from rlcli.base.trees import Tree
from rlcli.config.tuning import TuneConfig
from rlcli.run.config import RunConfig
from rlcli.zoo.presets import evaluations_in, score_of


@dataclass(frozen=True)
class RunScores:
    # What the test and a preset's evidence take: the final policy's score, or with `objective=auc` the curve's mean.
    score: float
    # The last evaluations, by which the search and the confirmation go.
    late: list[float]
    # Each evaluation's share of the run's steps, and its score.
    curve: list[tuple[float, float]]
    train_seconds: float
    # What such a run takes in all, once its builds exist, if it makes the late evaluations alone.
    seconds: float
    # Of the last evaluation, on average. It is 0 for an env that can't be played.
    episode_length: float = 0

    def for_choosing(self, objective: str) -> float:
        return {"auc": self.score, "final": fmean(self.late), "time": min(self.late)}[objective]

    def share_to_reach(self, target: float) -> float:
        """The part of the run after which no evaluation fell short."""
        short = [index for index, (_, score) in enumerate(self.curve) if score < target]
        first = short[-1] + 1 if short else 0
        return self.curve[first][0] if first < len(self.curve) else 1.0


def late_from(config: RunConfig, evaluations: int) -> float:
    """The part of a run after which its last `evaluations` fall."""
    interval = config.interval(config.eval.every, 10)
    return max(1 - (evaluations - 0.5) * interval / config.steps, 0)


def scores_of(result: Tree, config: RunConfig, tune: TuneConfig) -> RunScores:
    rows, _ = read_rows(Path(result["folder"], "metrics.jsonl"))
    curve = [(steps / config.steps, score) for steps, score in evaluations_in(rows, result["metric"])]
    late = [score for share, score in curve if share >= late_from(config, tune.last_evaluations)]
    late = late[-tune.last_evaluations :]
    # A score that stopped the run was chosen for what it is, so the result has one from other episodes.
    if result["stop_reason"] or not late:
        late = [result["score"]]
    spared = rows[-1].get("build_seconds", 0) + rows[-1].get("eval_seconds", 0) * (1 - len(late) / max(len(curve), 1))
    seconds, length = result["seconds"] - spared, fmean(result.get("lengths") or [0])
    return RunScores(score_of(result, tune.objective), late, curve, result["train_seconds"], seconds, length)


def score_over_seeds(scores: Sequence[float], objective: str) -> float:
    """A target must be reached on every seed."""
    return min(scores) if objective == "time" else fmean(scores)


def value_for_optuna(score: float, tune: TuneConfig, speed_up: float) -> float:
    """With a target, it is the speed-up over the baseline if that is reached, and else the shortfall, below 0."""
    if tune.target is None:
        return score
    return speed_up if score >= tune.target else score - tune.target
