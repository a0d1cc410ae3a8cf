"""After the search: the finalists compete on fresh seeds, and the winner meets the baseline on held-out ones."""

from dataclasses import dataclass

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from rlcli.tune.study import Study


@dataclass(frozen=True)
class Job:
    stage: str
    trial: int
    seed: int

    @property
    def name(self) -> str:
        return f"{self.stage}-{self.trial}-{self.seed}"


def finalists(study: Study) -> list[FrozenTrial]:
    complete = [trial for trial in study.trials()[1:] if trial.state == TrialState.COMPLETE]
    return sorted(complete, key=lambda trial: -(trial.value or 0))[: study.brief.tune.finalists]


def confirmation_jobs(study: Study) -> list[Job]:
    rivals = finalists(study)
    seeds = study.brief.seeds("confirm") if len(rivals) > 1 else []
    return [Job("confirm", trial.number, seed) for trial in rivals for seed in seeds]


def winner(study: Study) -> int:
    """The number of the best finalist, or of the baseline if there is none."""
    jobs = confirmation_jobs(study)
    if not jobs:
        return next((trial.number for trial in finalists(study)), 0)
    results = scores(study, jobs)
    return max(results, key=lambda number: np.mean(results[number]))


def holdout_jobs(study: Study) -> list[Job]:
    seeds = study.brief.seeds("holdout", len(study.trials()))
    return [Job("holdout", number, seed) for seed in seeds for number in dict.fromkeys([winner(study), 0])]


def scores(study: Study, jobs: list[Job]) -> dict[int, list[float]]:
    """By trial, in the order of the seeds. A run that failed counts as the stage's lowest score."""
    recorded = study.optuna.user_attrs
    lowest = min((recorded[job.name]["score"] for job in jobs if "score" in recorded[job.name]), default=0.0)
    by_trial: dict[int, list[float]] = {}
    for job in jobs:
        by_trial.setdefault(job.trial, []).append(recorded[job.name].get("score", lowest))
    return by_trial


def unfinished(study: Study, jobs: list[Job]) -> list[Job]:
    recorded = study.optuna.user_attrs
    return [job for job in jobs if not {"score", "cause"} & set(recorded.get(job.name, ()))]


def work_done(study: Study) -> int:
    jobs = sum(bool({"score", "cause"} & set(outcome)) for outcome in study.optuna.user_attrs.values())
    return jobs + sum(trial.state.is_finished() for trial in study.trials())


def are_done(study: Study, has_budget: bool) -> bool:
    if has_budget or not all(trial.state.is_finished() for trial in study.trials()):
        return False
    return not any(unfinished(study, jobs(study)) for jobs in (confirmation_jobs, holdout_jobs))
