"""After the search: the finalists compete on fresh seeds, and the winner meets the baseline on held-out ones."""

import math
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from optuna.trial import FrozenTrial

from rlcli.tuning.spec import Stage
from rlcli.tuning.study import BASELINE, Study, completed

# After the search, a run's evaluations may take this part of its steps, in at most so many episodes.
_STEPS_TO_EVALUATE = 0.2
_MOST_EPISODES = 100


@dataclass(frozen=True)
class StageJob:
    """One run of one trial's config on one seed."""

    stage: Stage
    trial: int
    seed: int

    @property
    def name(self) -> str:
        """Of its folder, its lock and its outcome."""
        return f"{self.stage}-{self.trial}-{self.seed}"


class JobOutcome(TypedDict, total=False):
    """What the study records of a job after the search. A finished one has a `score`, or the `cause` of its failure."""

    # The workers that began it and never came back, since its checkpoint reached `steps`.
    attempts: int
    steps: int
    score: float
    # The lowest of the last evaluations, and the seconds that training took.
    lowest: float
    seconds: float
    cause: str


def outcomes(study: Study) -> dict[str, JobOutcome]:
    """By name, for each job that has begun. They are the Optuna study's only user attributes."""
    return study.optuna.user_attrs


def _is_finished(outcome: JobOutcome) -> bool:
    return "score" in outcome or "cause" in outcome


def finalists(study: Study) -> list[FrozenTrial]:
    """The best trials apart from the baseline, best first. Any target must have been reached."""
    complete = completed(study.trials()[1:])
    if study.spec.tune.target is not None:
        complete = [trial for trial in complete if (trial.value or 0) > 0]
    return sorted(complete, key=lambda trial: -(trial.value or 0))[: study.spec.tune.finalists]


def episodes_in(study: Study, stage: Stage) -> int:
    """For each evaluation after the search. Where episodes are short, the luck of a few would hide a real gain."""
    spec = study.spec
    usual: int = spec.baseline["eval"]["episodes"]
    is_fixed = "eval.episodes" in spec.typed or spec.baseline["eval"].get("cases") or spec.baseline["callbacks"]
    if is_fixed or spec.tune.objective != "final" or not spec.skips_early_evaluations:
        return usual
    lengths = [trial.user_attrs.get("episode_length", 0) for trial in study.trials()[:1] + finalists(study)]
    if not any(lengths):
        return usual
    in_all = min(_STEPS_TO_EVALUATE * float(spec.baseline["steps"]) / max(lengths), _MOST_EPISODES)
    evaluations = 1 if stage == "holdout" else spec.tune.last_evaluations
    return max(int(in_all / evaluations) // usual, 1) * usual


def confirmation_jobs(study: Study) -> list[StageJob]:
    rivals = finalists(study)
    if len(rivals) < 2:
        return []
    seeds = study.spec.seeds("confirm")
    return [StageJob("confirm", trial.number, seed) for seed in seeds for trial in rivals]


def winner(study: Study) -> int:
    """The number of the best finalist, or of the baseline if there is none."""
    if jobs := finished_rounds(study, confirmation_jobs(study)):
        # Of those that tie, as in how often they reach a target, the first wins. That is the cheapest.
        by_trial = scores(study, jobs) if study.spec.tune.target is None else reaching(study, jobs)
        return max(by_trial, key=lambda number: np.mean(by_trial[number]))
    rivals = finalists(study)
    return rivals[0].number if rivals else BASELINE


def _jobs_of_winner_and_baseline(study: Study, stage: Stage) -> list[StageJob]:
    numbers = dict.fromkeys([winner(study), BASELINE])
    seeds = study.spec.seeds(stage, len(study.trials()))
    return [StageJob(stage, number, seed) for seed in seeds for number in numbers]


def holdout_jobs(study: Study) -> list[StageJob]:
    return _jobs_of_winner_and_baseline(study, "holdout")


def long_jobs(study: Study) -> list[StageJob]:
    return _jobs_of_winner_and_baseline(study, "long") if study.spec.long_run_cost else []


def last_jobs(study: Study) -> list[StageJob]:
    """The long runs come first, since a test that the time cuts short still has a verdict."""
    return long_jobs(study) + holdout_jobs(study)


def scores(study: Study, jobs: list[StageJob]) -> dict[int, list[float]]:
    """By trial, in the order of the seeds. A run that failed counts as the stage's lowest score."""
    recorded = outcomes(study)
    lowest = min((recorded[job.name]["score"] for job in jobs if "score" in recorded[job.name]), default=0.0)
    by_trial: dict[int, list[float]] = {}
    for job in jobs:
        by_trial.setdefault(job.trial, []).append(recorded[job.name].get("score", lowest))
    return by_trial


def reaching(study: Study, jobs: list[StageJob]) -> dict[int, list[float]]:
    """By trial, in the order of the seeds: 1 for a run whose last evaluations all reached the target, and else 0."""
    recorded, target = outcomes(study), study.spec.tune.target
    by_trial: dict[int, list[float]] = {}
    for job in jobs:
        has_reached = target is not None and recorded[job.name].get("lowest", -math.inf) >= target
        by_trial.setdefault(job.trial, []).append(float(has_reached))
    return by_trial


def finished_rounds(study: Study, jobs: list[StageJob]) -> list[StageJob]:
    """Those on the seeds that every rival has finished. That is all, unless the time has run out."""
    open_seeds = {job.seed for job in unfinished(study, jobs)}
    return [job for job in jobs if job.seed not in open_seeds]


def unfinished(study: Study, jobs: list[StageJob]) -> list[StageJob]:
    recorded = outcomes(study)
    return [job for job in jobs if not _is_finished(recorded.get(job.name, {}))]


def progress(study: Study) -> tuple[int, int]:
    """How many trials and jobs have finished, and the steps from which workers have taken any of them over."""
    jobs, trials = outcomes(study).values(), study.trials()
    finished = sum(map(_is_finished, jobs)) + sum(trial.state.is_finished() for trial in trials)
    steps = sum(job.get("steps", 0) for job in jobs) + sum(trial.user_attrs.get("steps", 0) for trial in trials)
    return finished, steps


def are_done(study: Study, has_time: bool) -> bool:
    """Whether all three stages have finished."""
    if not study.trials() or study.wants_trials(has_time) or study.has_running_trials():
        return False
    return not unfinished(study, confirmation_jobs(study)) and not unfinished(study, last_jobs(study))
