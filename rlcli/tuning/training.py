"""The runs of a study. Each is an ordinary run, in a folder under `trials/`."""

import contextlib
import gc
from pathlib import Path
from statistics import fmean

import optuna

from rlcli.base.errors import UsageError
from rlcli.base.files import read_json
from rlcli.base.settings import validate
from rlcli.base.trees import Tree, merge
from rlcli.run.agent import with_later_keys
from rlcli.run.callbacks import Callback, RunView
from rlcli.run.config import RunConfig
from rlcli.run.folders import holds_run, last_checkpoint
from rlcli.run.start import start_or_resume
from rlcli.run.status import PRUNED
from rlcli.tuning.objective import RunScores, late_from, score_over_seeds, scores_of, value_for_optuna
from rlcli.tuning.space import Point
from rlcli.tuning.spec import Stage
from rlcli.tuning.stages import StageJob, episodes_in
from rlcli.tuning.study import BASELINE, Study, completed, size_of
from rlcli.tuning.task import scored_as


class Pruning(Callback):
    """Reports each evaluation to Optuna, averaged with the trial's earlier seeds, and stops the run if it is poor."""

    def __init__(self, study: Study, trial: optuna.Trial, earlier_scores: list[float]) -> None:
        self.study = study
        self.trial = trial
        self.earlier_scores = earlier_scores

    def on_evaluation(self, run: RunView, result: Tree) -> None:
        study, trial = self.study, self.trial
        # Optuna's steps count the evaluations of all the trial's seeds, one run after another.
        interval = run.config.interval(run.config.eval.every, 10) or run.config.steps
        evaluation = min(run.steps // interval, study.evaluations_per_run - 1)
        step = len(self.earlier_scores) * study.evaluations_per_run + evaluation
        # A resumed run repeats the evaluations since its checkpoint.
        if step not in study.optuna._storage.get_trial(trial._trial_id).intermediate_values:
            trial.report(fmean([*self.earlier_scores, result["score"]]), step)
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
    return merge(tree, {"eval": {"seed": None, "episodes": episodes_in(study, stage)}})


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
    """The trial's value to Optuna, or None if it was pruned or paused."""
    tune, size = study.spec.tune, size_of(trial)
    speed_up = study.spec.baseline_cost / size["cost"] if size else 1
    tree = config_for(study, "search", study.point_of(trial))
    # The baseline's whole curve shows how soon it reaches a target, and whether it is at a ceiling.
    if trial.number != BASELINE and isinstance(study.optuna.pruner, optuna.pruners.NopPruner):
        tree = _evaluated_late(study, tree, "search")
    runs: list[RunScores] = []
    for job in search_jobs(study, trial):
        scores = [run.for_choosing(tune.objective) for run in runs]
        is_extra = len(runs) >= tune.trial_seeds
        if is_extra:
            value = value_for_optuna(score_over_seeds(scores, tune.objective), tune, speed_up)
            if not _is_contender(study, trial, value):
                break
        callbacks: dict[str, Callback] = {} if is_extra else {"_pruning": Pruning(study, trial, scores)}
        run = _train(study, tree, job, callbacks, was_paused="paused" in trial.user_attrs)
        if run is None:
            return None
        runs.append(run)
    score = score_over_seeds([run.for_choosing(tune.objective) for run in runs], tune.objective)
    trial.set_user_attr("score", score)
    trial.set_user_attr("seeds", len(runs))
    trial.set_user_attr("run_seconds", fmean(run.seconds for run in runs))
    trial.set_user_attr("episode_length", max(run.episode_length for run in runs))
    if tune.target is not None:
        trial.set_user_attr("reached_after", max(run.share_to_reach(tune.target) for run in runs))
    return value_for_optuna(score, tune, speed_up)


def _is_contender(study: Study, trial: optuna.Trial, value: float) -> bool:
    """Whether that value would put the trial in the lead. Only then can another seed change where the search goes."""
    if trial.number == BASELINE or study.is_closed():
        return False
    bars = [other.value for other in completed(study.trials())]
    if study.spec.tune.target is not None:
        bars.append(0)
    return bool(bars) and all(value > (bar or 0) for bar in bars)


def _evaluated_late(study: Study, tree: Tree, stage: Stage) -> Tree:
    """Without the evaluations that nothing reads, which on a small task take longer than the training."""
    tune = study.spec.tune
    if tune.objective == "auc" or tree["callbacks"] or not study.spec.skips_early_evaluations:
        return tree
    config = validate(RunConfig, tree)
    needed = 1 if stage == "holdout" and tune.objective == "final" else tune.last_evaluations
    after = late_from(config, needed) if config.eval.every else 0
    return merge(tree, {"eval": {"after": max(round(after, 6), config.eval.after)}})


def train_job(study: Study, job: StageJob) -> RunScores:
    """Run a job of a stage after the search."""
    trial = study.optuna.get_trials(deepcopy=False)[job.trial]
    tree = config_for(study, job.stage, study.point_of(trial, job.stage))
    run = _train(study, _evaluated_late(study, tree, job.stage), job, {})
    assert run is not None, "only the search prunes"
    return run


def _train(
    study: Study, tree: Tree, job: StageJob, callbacks: dict[str, Callback], was_paused: bool = False
) -> RunScores | None:
    """None if the run was pruned."""
    spec, folder = study.spec, folder_of(study, job)
    changes = {"seed": job.seed, "out": str(folder), "log": {"progress": False}, "tracking": spec.tracking}
    tree = merge(spec.on_a_worker(tree), changes)
    tags = {"parent": str(study.folder.absolute()), "stage": job.stage}
    has_ended = (folder / "result.json").is_file() and read_json(folder / "result.json")["stop_reason"] != PRUNED
    try:
        result = start_or_resume(tree, callbacks, tags, to_its_end=was_paused and not has_ended)
    finally:
        # A run's parts refer to each other, and its arrays are too few objects to prompt a collection.
        gc.collect()
    if result["stop_reason"] == PRUNED:
        return None
    return scores_of(result, validate(RunConfig, with_later_keys(tree, tree)), spec.tune)
