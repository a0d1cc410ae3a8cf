"""A multirun's job, in whichever process and on whichever host its launcher has put it."""

import contextlib
import os
import shutil
import signal
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from rlcli.base import signals
from rlcli.base.console import note
from rlcli.base.credentials import redact
from rlcli.base.errors import RunError, Stopped, explain
from rlcli.base.machine import prepare_process
from rlcli.base.stopping import while_permitted
from rlcli.base.trees import Tree, select
from rlcli.config.omega import to_tree
from rlcli.tracking.tracker import session

# How long a job that Slurm has told to stop waits for Slurm to requeue or kill it.
_SECONDS_OF_GRACE = 600


@dataclass(frozen=True)
class JobInfo:
    """A job's place in its multirun."""

    multirun_name: str
    # This job's value for each key that is swept.
    swept: Tree
    # The job's own overrides.
    words: list[str]


@dataclass(frozen=True)
class JobOutcome:
    failed: bool
    # A line for the launching terminal, which may not see the job's own output.
    report: str | None


# Does one job's work, and may return a line that reports on it.
Job = Callable[[Tree, JobInfo], str | None]


@dataclass
class JobRunner:
    """What a launcher pickles, and calls with each job's config."""

    job: Job
    swept_keys: list[str]
    multirun_name: str
    launch_folder: str = field(default_factory=os.getcwd)
    # Variables for jobs that inherit none, which only Ray's need. They may be credentials, so they must not be
    # given to submitit, which writes its pickles to disk.
    environment: dict[str, str] = field(default_factory=dict)
    # The lock whose release stops the jobs, which only joblib's have.
    permit: str | None = None

    def __call__(self, config: DictConfig) -> JobOutcome:
        """A failure is returned and not raised, so that it doesn't cost the other jobs their turn."""
        tree = to_tree(config)
        # Reading `task` as an attribute would resolve each `${...}` in the words, and might reveal a credential.
        words = to_tree(cast(DictConfig, HydraConfig.get().overrides))["task"]
        info = JobInfo(self.multirun_name, {key: select(tree, key) for key in self.swept_keys}, words)
        os.environ.update(self.environment)
        prepare_process()

        folder = Path(self.launch_folder)
        whereabouts = ""
        if not folder.is_dir():
            folder = _lasting_copy_of_ray_folder(folder.name)
            whereabouts = f"On {socket.gethostname()}, in {folder}: "

        try:
            with contextlib.chdir(folder), _surviving_preemption():
                report = self._work(tree, info)
        except Exception as error:
            note(f"Error: {explain(error)}")
            return JobOutcome(failed=True, report=redact(f"{whereabouts}{' '.join(words)} failed: {explain(error)}"))
        return JobOutcome(failed=False, report=whereabouts + report if report else None)

    def _work(self, tree: Tree, info: JobInfo) -> str | None:
        try:
            if self.permit is None:
                return self.job(tree, info)
            return self._work_while_permitted(tree, info)
        except SystemExit as error:
            # It is caught here, since submitit exits in the same way once it has requeued the job.
            raise RunError(explain(error)) from error

    def _work_while_permitted(self, tree: Tree, info: JobInfo) -> str | None:
        """If a job raised `Stopped`, joblib would kill the others before they had saved."""
        try:
            with while_permitted(self.permit):
                signals.raise_if_pending(f"{' '.join(info.words)} was not started.")
                return self.job(tree, info)
        except Stopped as stop:
            return redact(str(stop))


def _lasting_copy_of_ray_folder(name: str) -> Path:
    """On a host without the launching folder, Ray starts the job in a copy of it, which Ray later deletes."""
    folder = Path.home() / "rlcli-work" / name
    return Path(shutil.copytree(os.getcwd(), folder, dirs_exist_ok=True))


@contextlib.contextmanager
def _surviving_preemption() -> Iterator[None]:
    """Under submitit, a signal lets the job write a checkpoint before it is requeued."""
    if "SUBMITIT_FOLDER" not in os.environ:
        yield
        return
    # The job is requeued as it leaves `deferred`. The uploads that `session` waits for may outlast Slurm's warning.
    with session():
        try:
            with signals.deferred():
                yield
        except Stopped as stop:
            note(str(stop))
            if "SLURM_JOB_ID" in os.environ and stop.exit_code == 128 + signal.SIGTERM:
                # Slurm sends SIGTERM both to pre-empt and to cancel, and only its next signal tells which.
                # The job waits for that one, since a job that had exited wouldn't be requeued.
                time.sleep(_SECONDS_OF_GRACE)
            raise
