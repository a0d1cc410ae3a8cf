"""Starts a study's workers from this host, replaces those that die, and records the time that they take."""

import contextlib
import json
import math
import subprocess
import time
from collections import Counter
from collections.abc import Sequence

import psutil

from rlcli.base import signals, trust
from rlcli.base.console import note
from rlcli.base.errors import RunError
from rlcli.base.files import shell_path
from rlcli.base.machine import start_helper
from rlcli.base.stopping import permit_to_work
from rlcli.tuning import stages
from rlcli.tuning.launched import Launcher
from rlcli.tuning.plan import worker_count
from rlcli.tuning.progress import StudyProgress
from rlcli.tuning.study import Study, cause_of
from rlcli.tuning.timing import closing_seconds

# Deaths for each worker with no progress between them, after which the workers themselves must be broken.
_MAX_IDLE_DEATHS = 6
# The same for a launcher, where each death stands for a whole set of workers.
_MAX_IDLE_LAUNCHES = 4
_SECONDS_BETWEEN_RECORDS = 5


class Supervisor:
    def __init__(self, study: Study, config_dirs: Sequence[str], launcher: Launcher, began: float) -> None:
        """`began` is the `time.time()` at which the command did."""
        self._study = study
        self._config_dirs = config_dirs
        self._launcher = launcher
        self._time_limit = study.spec.tune.time or math.inf
        self._recorded_seconds = study.seconds_spent()
        # When the study would have begun, had it never been stopped.
        self._began = (began if study.spec.times_all_stages else time.time()) - self._recorded_seconds
        self._deadline = self._began + self._time_limit
        if launcher.words:
            # One process waits for the launcher's jobs, and stands for all the workers.
            self._process_count = 1
            self._max_idle_deaths = _MAX_IDLE_LAUNCHES
        else:
            self._process_count = worker_count(study.spec.tune)
            self._max_idle_deaths = _MAX_IDLE_DEATHS * self._process_count
        self._permit: str | None = None
        self._workers: list[subprocess.Popen[bytes]] = []
        # By how far the study had got at the time.
        self._deaths: Counter[tuple[int, int]] = Counter()

    def run(self) -> None:
        """Returns once the workers have finished every stage, or are out of time."""
        study = self._study
        with permit_to_work() as permit:
            if self._launcher.is_on_this_machine:
                self._permit = permit.lock_file
            try:
                for _ in range(self._process_count):
                    self._start_worker()
                self._watch()
            finally:
                permit.release()
                self._end_workers()
        if refusal := study.refusal():
            raise trust.Untrusted(refusal)
        if study.is_hopeless():
            trials = study.trials()
            failure = f"The first {len(trials)} trials all failed" if len(trials) > 1 else "The only trial failed"
            raise RunError(
                f"{failure}, so this study is given up, and a new try needs a new out. "
                f"The baseline: {cause_of(trials[0])}"
            )

    def _start_worker(self) -> None:
        folder = str(self._study.folder)
        orders = json.dumps([folder, self._deadline, self._permit, self._config_dirs, self._launcher.words])
        # What a worker prints goes to stderr, which leaves stdout to the study's summary.
        self._workers.append(start_helper("rlcli.tuning.child", orders, stdout=2))

    def _end_workers(self) -> None:
        """Those on this machine get the time to save, until a second Ctrl-C. Those in Slurm's queue go on."""
        try:
            if self._launcher.is_on_this_machine:
                if signals.pending():
                    note("Stopping, once the workers have saved their runs.")
                for worker in self._workers:
                    # Windows notices a Ctrl-C only between waits.
                    while worker.poll() is None:
                        time.sleep(0.05)
        finally:
            for worker in self._workers:
                _kill_with_descendants(worker)

    def _watch(self) -> None:
        stopped = f"Stopped. The same command continues it, with out={shell_path(self._study.folder)}"
        with contextlib.closing(StudyProgress(self._study)) as progress:
            while self._workers:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._workers[0].wait(1)
                signals.raise_if_pending(stopped)
                progress.refresh()
                self._record_time()
                ended = [worker for worker in self._workers if worker.poll() is not None]
                if self._study.refusal() or self._is_out_of_time():
                    return
                for worker in ended:
                    self._workers.remove(worker)
                    # A worker that someone has told to stop exits with 0 too, though work may be left.
                    if (worker.returncode or not self._workers) and self._has_work_left():
                        self._replace_worker(worker.returncode)

    def _is_out_of_time(self) -> bool:
        """Only `algo=auto` is cut short, since it has sized its own runs to fit."""
        if not self._study.spec.is_auto or time.time() < self._deadline - closing_seconds(self._study):
            return False
        self._study.close_search()
        return True

    def _has_work_left(self) -> bool:
        return not self._study.is_hopeless() and not stages.are_done(self._study, time.time() < self._deadline)

    def _record_time(self) -> None:
        """Every few seconds, and as the time runs out, so that a restart gets only what is left."""
        study = self._study
        counts = study.spec.times_all_stages or study.wants_trials(has_time=True) or study.has_running_trials()
        if not counts or self._recorded_seconds >= self._time_limit:
            return
        seconds = time.time() - self._began
        if seconds > min(self._recorded_seconds + _SECONDS_BETWEEN_RECORDS, self._time_limit):
            study.record_seconds_spent(seconds)
            self._recorded_seconds = seconds

    def _replace_worker(self, exit_code: int) -> None:
        progress = stages.progress(self._study)
        self._deaths[progress] += 1
        if self._deaths[progress] >= self._max_idle_deaths:
            raise RunError(f"The study's workers keep dying (exit {exit_code}).")
        ending = f"died (exit {exit_code})" if exit_code else "stopped"
        note(f"A worker {ending}. Another takes over its work.")
        self._start_worker()


def _kill_with_descendants(worker: subprocess.Popen[bytes]) -> None:
    if worker.poll() is not None:
        return
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process(worker.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                process.kill()
    worker.kill()
    worker.wait()
