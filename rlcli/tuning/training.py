"""The runs of a study. Each is an ordinary run, in a folder under `trials/`."""

import contextlib
import gc
from pathlib import Path

import numpy as np
import optuna

from rlcli.base.errors import UsageError
from rlcli.base.files import read_json
from rlcli.base.trees import Tree, merge
from rlcli.run.callbacks import Callback, RunView
from rlcli.run.folders import holds_run, last_checkpoint
from rlcli.run.start import start_or_resume
from rlcli.run.status import PRUNED
from rlcli.tuning.space import Point
from rlcli.tuning.spec import Stage
from rlcli.tuning.stages import StageJob
from rlcli.tuning.study import BASELINE, Study
from rlcli.tuning.task import scored_as
from rlcli.zoo.presets import score_of


class Pruning(Callback):
    """Reports each evaluation to Optuna, averaged with the trial's earlier seeds, and stops the run if it is poor."""

    def __init__(self, study: Study, trial: optuna.Trial, earlier_scores: list[float]) -> None:
        self.study = study
        self.trial = trial
        self.earlier_scores = earlier_scores

    def on_evaluation(self, run: RunView, result: Tree) -> None:
        study, trial = self.study, self.trial
        # Optuna's steps count the evaluations of all the trial's seeds, one run after another.
        evaluation = min(run.steps // study.evaluation_interval, study.evaluations_per_run - 1)
        step = len(self.earlier_scores) * study.evaluations_per_run + evaluation
        # A resumed run repeats the evaluations since its checkpoint.
        if step not in study.optuna._storage.get_trial(trial._trial_id).intermediate_values:
            trial.report(float(np.mean([*self.earlier_scores, result["score"]])), step)
        if trial.number != BASELINE and run.steps < run.config.steps and trial.should_prune():
            run.stop(PRUNED)


def config_for(study: Study, stage: Stage, point: Point) -> Tree:
    """The config of a stage's runs at `point`, apart from their seeds and folders."""
    spec = study.spec
    tree = study.space.config(point)
    if stage == "search" and spec.search_engine == "eager":
        tree = merge(tree, {"engine": "eager"})
    if spec.is_first_format and stage != "holdout":
        return tree
    tree = scored_as(spec.baseline, tree)
    if stage == "search":
        return tree
    # Each run's own seed picks its episodes: they chose nothing, and are the same for the rivals on that seed.
    return merge(tree, {"eval": {"seed": None}})


def search_jobs(study: Study, trial: optuna.Trial) -> list[StageJob]:
    return [StageJob("search", trial.number, seed) for seed in study.spec.seeds("search")]


def folder_of(study: Study, job: StageJob) -> Path:
    return study.folder / "trials" / job.name


def has_begun(study: Study, jobs: list[StageJob]) -> bool:
    """A run writes its config only once that has been found valid."""
    return any(holds_run(folder_of(study, job)) for job in jobs)


def saved_steps(study: Study, jobs: list[StageJob]) -> int:
    """The steps that these runs have in their checkpoints on this host."""
    steps = 0
    for job in jobs:
        with contextlib.suppress(UsageError, KeyError):
            steps += read_json(last_checkpoint(folder_of(study, job)) / "checkpoint.json")["steps"]
    return steps


def score_trial(study: Study, trial: optuna.Trial) -> float | None:
    """The trial's mean score over the search's seeds, or None if it was pruned."""
    tree = config_for(study, "search", study.point_of(trial))
    scores: list[float] = []
    for job in search_jobs(study, trial):
        result = _train(study, tree, job, {"_pruning": Pruning(study, trial, scores)})
        if result["stop_reason"] == PRUNED:
            return None
        scores.append(score_of(result, study.spec.tune.objective))
    return float(np.mean(scores))


def train_job(study: Study, job: StageJob) -> Tree:
    """Run a job of a stage after the search, and return the run's result."""
    trial = study.optuna.get_trials(deepcopy=False)[job.trial]
    return _train(study, config_for(study, job.stage, study.point_of(trial)), job, {})


def _train(study: Study, tree: Tree, job: StageJob, callbacks: dict[str, Callback]) -> Tree:
    spec = study.spec
    changes: Tree = {
        "seed": job.seed,
        "out": str(folder_of(study, job)),
        "threads": spec.threads,
        "log": {"progress": False},
        "tracking": spec.tracking,
    }
    if tree["env"]["workers"] == "auto" and spec.tune.workers != 1:
        # The study's workers already fill the cores.
        changes["env"] = {"workers": 0}
    tags = {"parent": str(study.folder.absolute()), "stage": job.stage}
    try:
        return start_or_resume(merge(tree, changes), callbacks, tags)
    finally:
        # A run's parts refer to each other, and its arrays are too few objects to prompt a collection.
        gc.collect()
