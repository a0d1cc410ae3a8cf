"""A process that does a study's work, beside any number of others: trials, confirmation, then the held-out test."""

import gc
import sys
import time
from collections.abc import Callable
from pathlib import Path

import optuna
from optuna.trial import TrialState

from rlcli.base import signals
from rlcli.base.console import note
from rlcli.base.credentials import redact
from rlcli.base.errors import RunError, Stopped, UsageError, explain
from rlcli.base.machine import prepare_process, serve_parent
from rlcli.base.trees import Tree
from rlcli.engine.steps import NotNative
from rlcli.run.setup import prepare
from rlcli.tracking.tracker import session
from rlcli.tune import stages
from rlcli.tune.spec import StudySpec, has_spec, parse_spec, read_spec, write_spec
from rlcli.tune.stages import JobOutcome, StageJob
from rlcli.tune.storage import explaining_database_errors
from rlcli.tune.study import Study
from rlcli.tune.training import score_trial, train_job
from rlcli.zoo.presets import score_of

# Work that has killed its worker this many times has failed.
_MAX_DEATHS = 3
_DIED = f"it killed its worker {_MAX_DEATHS} times"


class StudyWorker:
    """It adds one to `attempts` before each piece of work, so whoever takes that work over can count the deaths."""

    def __init__(self, study: Study, deadline: float) -> None:
        """No trial starts after `deadline`, which is a `time.time()`."""
        self.study = study
        self.deadline = deadline

    def work(self) -> None:
        _repeat_while(self._advance_search)
        if self.study.is_hopeless():
            return
        _repeat_while(lambda: self._advance_jobs(stages.confirmation_jobs(self.study)))
        _repeat_while(lambda: self._advance_jobs(stages.holdout_jobs(self.study)))

    def _advance_search(self) -> bool:
        """Run one trial, or wait a little for those of other workers. False once none is left."""
        study = self.study
        # The baseline runs however little time there is.
        has_time = time.time() < self.deadline or not study.trials()
        with study.claim_trial(has_time) as trial:
            if trial is not None:
                self._run_trial(trial)
                return True
        if study.has_running_trials():
            time.sleep(study.storage.poll_seconds)
            return True
        # Another worker's last trial may just have been redrawn, which frees its place in the budget.
        return study.wants_trials(has_time)

    def _run_trial(self, trial: optuna.Trial) -> None:
        study = self.study
        deaths = trial.user_attrs.get("attempts", 0)
        trial.set_user_attr("attempts", deaths + 1)
        try:
            if deaths >= _MAX_DEATHS:
                raise RunError(_DIED)
            score = score_trial(study, trial)
            if score is None:
                study.optuna.tell(trial, state=TrialState.PRUNED)
            else:
                study.optuna.tell(trial, score)
        except (RunError, NotNative) as error:
            trial.set_user_attr("cause", redact(str(error)))
            study.optuna.tell(trial, state=TrialState.FAIL)
        except UsageError as error:
            study.redraw(trial, redact(str(error)))
        except Stopped:
            trial.set_user_attr("attempts", deaths)
            raise

    def _advance_jobs(self, jobs: list[StageJob]) -> bool:
        """Run one of `jobs`, or wait a little for those of other workers. False once none is left."""
        study = self.study
        waiting = stages.unfinished(study, jobs)
        if not waiting:
            return False
        for job in waiting:
            release = study.storage.try_lock(job.name)
            if release is None:
                continue
            try:
                # Another worker may have finished it since the list was read.
                if stages.unfinished(study, [job]):
                    self._run_job(job)
            finally:
                release()
            return True
        time.sleep(study.storage.poll_seconds)
        return True

    def _run_job(self, job: StageJob) -> None:
        study = self.study
        deaths = stages.outcomes(study).get(job.name, {}).get("attempts", 0)
        study.optuna.set_user_attr(job.name, JobOutcome(attempts=deaths + 1))
        outcome = JobOutcome(attempts=deaths)
        try:
            if deaths >= _MAX_DEATHS:
                raise RunError(_DIED)
            outcome["score"] = score_of(train_job(study, job), study.spec.tune.objective)
        except (UsageError, RunError) as error:
            outcome["cause"] = redact(str(error))
        finally:
            study.optuna.set_user_attr(job.name, outcome)


def _repeat_while(advance: Callable[[], bool]) -> None:
    while advance():
        signals.raise_if_pending("Stopped.")


def _work_on(folder: Path, spec: StudySpec, deadline: float) -> None:
    with explaining_database_errors(spec.tune), signals.deferred(), session():
        study = Study(folder, spec)
        # What is imported by now lives for ever, and would make each collection slow.
        gc.freeze()
        StudyWorker(study, deadline).work()


def work_as_launched_job(folder: Path, stored_spec: Tree, deadline: float, *launcher_arguments: object) -> None:
    """A worker that one of Hydra's launchers started, perhaps on a host that can't see the study's folder."""
    spec = parse_spec(stored_spec, folder)
    if not has_spec(folder):
        if not spec.tune.storage:
            raise UsageError(f"This host can't see {folder}. Without a shared disk, give storage=postgresql://...")
        write_spec(folder, spec)
    # A host that lacks the env would otherwise take every point for an invalid one.
    prepare(spec.baseline)
    _work_on(folder, spec, deadline)


def serve() -> None:
    """The process's arguments are the study's folder and its deadline."""
    serve_parent()
    prepare_process()
    folder = Path(sys.argv[1])
    try:
        _work_on(folder, read_spec(folder), deadline=float(sys.argv[2]))
    except Stopped:
        return
    except Exception as error:
        note(f"Error in a worker: {explain(error)}")
        sys.exit(1)


if __name__ == "__main__":
    serve()
