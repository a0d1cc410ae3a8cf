"""A process that does a study's work, beside any number of others: trials, then confirmation."""

import gc
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from rlcli.base import signals
from rlcli.base.console import note
from rlcli.base.credentials import redact
from rlcli.base.errors import RunError, Stopped, UsageError, explain
from rlcli.base.machine import prepare_process, serve_parent
from rlcli.base.trees import Tree, merge
from rlcli.engine.steps import NotNative
from rlcli.run.callbacks import Callback, RunView
from rlcli.run.start import start_or_resume
from rlcli.tracking.tracker import session
from rlcli.tune import stages
from rlcli.tune.config import Brief
from rlcli.tune.ledger import naming_a_lost_database
from rlcli.tune.plan import read_brief
from rlcli.tune.study import Study
from rlcli.zoo.presets import score_of

# Work that has killed its worker this many times has failed.
_MAX_DEATHS = 3
_DIED = f"it killed its worker {_MAX_DEATHS} times"
_PRUNED = "pruned"


class Pruning(Callback):
    """Reports each evaluation, averaged with the trial's earlier seeds."""

    def __init__(self, study: Study, trial: optuna.Trial, earlier: list[float]) -> None:
        self.study, self.trial, self.earlier = study, trial, earlier

    def on_evaluation(self, run: RunView, result: dict[str, Any]) -> None:
        place = min(run.steps // self.study.evaluation_interval, self.study.evaluations - 1)
        step = len(self.earlier) * self.study.evaluations + place
        if step not in self.study.optuna._storage.get_trial(self.trial._trial_id).intermediate_values:
            self.trial.report(float(np.mean([*self.earlier, result["score"]])), step)
        if self.trial.number and run.steps < run.config.steps and self.trial.should_prune():
            run.stop(_PRUNED)


class Worker:
    def __init__(self, study: Study, deadline: float) -> None:
        self.study, self.brief, self.deadline = study, study.brief, deadline

    def work(self) -> None:
        self._until_done(self._search)
        if not self.study.is_hopeless():
            for jobs in (stages.confirmation_jobs, stages.holdout_jobs):
                self._until_done(lambda jobs=jobs: self._confirm(jobs(self.study)))  # type: ignore[misc]

    def _until_done(self, attempt: Callable[[], bool]) -> None:
        while attempt():
            signals.raise_if_pending("Stopped.")

    def _search(self) -> bool:
        """Run one trial, or wait a little for those of other workers. False once none is left."""
        study = self.study
        has_time = time.time() < self.deadline or not study.trials()
        with study.claim_trial(has_time) as trial:
            if trial:
                self._run_trial(trial)
                return True
        if any(other.state == TrialState.RUNNING for other in study.trials()):
            time.sleep(study.ledger.pause)
            return True
        # Another worker's last trial may just have been redrawn, which frees its place in the budget.
        return study.wants_trials(has_time)

    def _run_trial(self, trial: optuna.Trial) -> None:
        study, scores, deaths = self.study, [], trial.user_attrs.get("attempts", 0)  # type: ignore[var-annotated]
        trial.set_user_attr("attempts", deaths + 1)
        try:
            if deaths >= _MAX_DEATHS:
                raise RunError(_DIED)
            tree = study.space.config(study.point_of(trial))
            if self.brief.search_engine == "eager":
                tree = merge(tree, {"engine": "eager"})
            for seed in self.brief.seeds("search"):
                result = self._run(
                    tree, f"search-{trial.number}-{seed}", seed, {"_pruning": Pruning(study, trial, scores)}
                )
                if result["stop_reason"] == _PRUNED:
                    study.optuna.tell(trial, state=TrialState.PRUNED)
                    return
                scores.append(score_of(result, self.brief.tune.objective))
            study.optuna.tell(trial, float(np.mean(scores)))
        except (RunError, NotNative) as error:
            trial.set_user_attr("cause", redact(str(error)))
            study.optuna.tell(trial, state=TrialState.FAIL)
        except UsageError as error:
            study.redraw(trial, redact(str(error)))
        except Stopped:
            trial.set_user_attr("attempts", deaths)
            raise

    def _confirm(self, jobs: list[stages.Job]) -> bool:
        waiting = stages.unfinished(self.study, jobs)
        for job in waiting:
            if release := self.study.ledger.lock(job.name, wait=False):
                try:
                    if stages.unfinished(self.study, [job]):
                        self._run_job(job)
                finally:
                    release()
                return True
        time.sleep(self.study.ledger.pause if waiting else 0)
        return bool(waiting)

    def _run_job(self, job: stages.Job) -> None:
        study = self.study
        deaths = study.optuna.user_attrs.get(job.name, {}).get("attempts", 0)
        study.optuna.set_user_attr(job.name, {"attempts": deaths + 1})
        outcome: dict[str, Any] = {"attempts": deaths}
        try:
            if deaths >= _MAX_DEATHS:
                raise RunError(_DIED)
            outcome["score"] = score_of(self.result_of(job), self.brief.tune.objective)
        except (UsageError, RunError) as error:
            outcome["cause"] = redact(str(error))
        finally:
            study.optuna.set_user_attr(job.name, outcome)

    def result_of(self, job: stages.Job) -> dict[str, Any]:
        point = self.study.point_of(self.study.optuna.get_trials(deepcopy=False)[job.trial])
        return self._run(self.study.space.config(point), job.name, job.seed, {})

    def _run(self, tree: Tree, name: str, seed: int, callbacks: dict[str, Callback]) -> dict[str, Any]:
        # The study's workers already fill the cores.
        workers = {"workers": 0} if tree["env"]["workers"] == "auto" and self.brief.tune.workers != 1 else {}
        own = {"seed": seed, "out": str(self.study.folder / "trials" / name), "threads": self.brief.threads}
        tree = merge(tree, own | {"env": workers, "log": {"progress": False}, "tracking": self.brief.tracking})
        try:
            return start_or_resume(
                tree, callbacks, {"parent": str(self.study.folder.absolute()), "stage": name.split("-")[0]}
            )
        finally:
            # A run's parts refer to each other, and its arrays are too few objects to prompt a collection.
            gc.collect()


def attend(folder: Path, brief: Brief, deadline: float) -> None:
    with naming_a_lost_database(brief.tune), signals.deferred(), session():
        study = Study(folder, brief)
        # What is imported by now lives for ever, and would make each collection slow.
        gc.freeze()
        Worker(study, deadline).work()


def serve() -> None:
    serve_parent()
    prepare_process()
    try:
        attend(folder := Path(sys.argv[1]), read_brief(folder), float(sys.argv[2]))
    except Stopped:
        return
    except Exception as error:
        note(f"Error in a worker: {explain(error)}")
        sys.exit(1)


if __name__ == "__main__":
    serve()
