"""The runs of a study. Each is an ordinary run, in a folder under `trials/`."""

import gc

import numpy as np
import optuna

from rlcli.base.trees import Tree, merge
from rlcli.run.callbacks import Callback, RunView
from rlcli.run.start import start_or_resume
from rlcli.tune.stages import StageJob
from rlcli.tune.study import BASELINE, Study
from rlcli.zoo.presets import score_of

_PRUNED = "pruned"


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
            run.stop(_PRUNED)


def score_trial(study: Study, trial: optuna.Trial) -> float | None:
    """The trial's mean score over the search's seeds, or None if it was pruned."""
    tree = study.space.config(study.point_of(trial))
    if study.spec.search_engine == "eager":
        tree = merge(tree, {"engine": "eager"})
    scores: list[float] = []
    for seed in study.spec.seeds("search"):
        job = StageJob("search", trial.number, seed)
        result = _train(study, tree, job, {"_pruning": Pruning(study, trial, scores)})
        if result["stop_reason"] == _PRUNED:
            return None
        scores.append(score_of(result, study.spec.tune.objective))
    return float(np.mean(scores))


def train_job(study: Study, job: StageJob) -> Tree:
    """Run a job of a stage after the search, and return the run's result."""
    trial = study.optuna.get_trials(deepcopy=False)[job.trial]
    return _train(study, study.space.config(study.point_of(trial)), job, {})


def _train(study: Study, tree: Tree, job: StageJob, callbacks: dict[str, Callback]) -> Tree:
    spec = study.spec
    changes: Tree = {
        "seed": job.seed,
        "out": str(study.folder / "trials" / job.name),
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
