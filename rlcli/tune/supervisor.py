"""Starts a study's workers from this host, replaces those that die, and records the time that the search takes."""

import contextlib
import json
import math
import subprocess
import time
from collections import Counter
from collections.abc import Sequence

from rlcli.base import signals
from rlcli.base.console import note
from rlcli.base.errors import RunError
from rlcli.base.files import shell_path
from rlcli.base.machine import start_helper
from rlcli.tune import stages
from rlcli.tune.plan import worker_count
from rlcli.tune.progress import StudyProgress
from rlcli.tune.study import Study

# Deaths with no work finished between them, after which the workers themselves must be broken.
_MAX_IDLE_DEATHS = 12
# The same for a launcher, where each death stands for a whole set of workers.
_MAX_IDLE_LAUNCHES = 4
_SECONDS_BETWEEN_RECORDS = 5


class Supervisor:
    def __init__(self, study: Study, config_dirs: Sequence[str], launcher_words: list[str]) -> None:
        """`launcher_words` are the overrides that choose one of Hydra's launchers. With none, workers run here."""
        self._study = study
        self._time_limit = study.spec.tune.time or math.inf
        self._recorded_seconds = study.search_seconds()
        # When the search would have begun, had it never been stopped.
        self._began = time.time() - self._recorded_seconds
        arguments = [str(study.folder), str(self._began + self._time_limit)]
        if launcher_words:
            # One process waits for the launcher's jobs, and stands for all the workers.
            self._command = ["rlcli.tune.launched", *arguments, json.dumps([config_dirs, launcher_words])]
            self._process_count = 1
            self._max_idle_deaths = _MAX_IDLE_LAUNCHES
        else:
            self._command = ["rlcli.tune.worker", *arguments]
            self._process_count = worker_count(study.spec.tune)
            self._max_idle_deaths = _MAX_IDLE_DEATHS
        self._workers: list[subprocess.Popen[bytes]] = []
        # By how much work had finished at the time.
        self._deaths: Counter[int] = Counter()

    def run(self) -> None:
        """Returns once the workers have finished every stage."""
        study = self._study
        for _ in range(self._process_count):
            self._start_worker()
        try:
            self._watch()
        finally:
            for worker in self._workers:
                worker.terminate()
            for worker in self._workers:
                worker.wait()
        if study.is_hopeless():
            trials = study.trials()
            raise RunError(
                f"The first {len(trials)} trials all failed, so this study is given up, and a new try needs a new out. "
                f"The first: {trials[0].user_attrs['cause']}"
            )

    def _start_worker(self) -> None:
        # What a worker prints goes to stderr, which leaves stdout to the study's summary.
        self._workers.append(start_helper(*self._command, stdout=2))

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
                for worker in ended:
                    self._workers.remove(worker)
                    if worker.returncode and not stages.are_done(self._study):
                        self._replace_worker(worker.returncode)

    def _record_time(self) -> None:
        """Every few seconds of the search, and as its time runs out, so that a restart gets only what is left."""
        is_searching = not stages.outcomes(self._study) or self._study.has_running_trials()
        if not is_searching or self._recorded_seconds >= self._time_limit:
            return
        seconds = time.time() - self._began
        if seconds > min(self._recorded_seconds + _SECONDS_BETWEEN_RECORDS, self._time_limit):
            self._study.record_search_seconds(seconds)
            self._recorded_seconds = seconds

    def _replace_worker(self, exit_code: int) -> None:
        finished = stages.count_finished(self._study)
        self._deaths[finished] += 1
        if self._deaths[finished] >= self._max_idle_deaths:
            raise RunError(f"The study's workers keep dying (exit {exit_code}).")
        note(f"A worker died (exit {exit_code}). Another takes over its work.")
        self._start_worker()
