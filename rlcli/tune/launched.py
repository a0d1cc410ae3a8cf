"""A process that puts a study's workers on one of Hydra's launchers, and waits for them."""

import contextlib
import functools
import json
import logging
import signal
import sys
from pathlib import Path
from types import FrameType

import psutil

from rlcli.base.console import note
from rlcli.base.errors import Stopped, explain
from rlcli.base.machine import serve_parent
from rlcli.config.compose import Composer
from rlcli.config.launch import multirun
from rlcli.tune.plan import worker_count
from rlcli.tune.spec import read_spec
from rlcli.tune.worker import work_as_launched_job


def _stop(number: int, frame: FrameType | None) -> None:
    """Jobs on this machine stop with the study. Those in Slurm's queue go on with it."""
    for job in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            job.kill()
    raise Stopped("Stopped.", number)


def serve() -> None:
    """The process's arguments are the study's folder, its deadline, and the launcher's config as JSON."""
    serve_parent()
    signal.signal(signal.SIGTERM, _stop)
    logging.disable(logging.INFO)
    folder = Path(sys.argv[1])
    deadline = float(sys.argv[2])
    config_dirs, launcher_words = json.loads(sys.argv[3])
    spec = read_spec(folder)
    job = functools.partial(work_as_launched_job, folder, spec.model_dump(mode="json"), deadline)
    # A sweep over `worker` makes Hydra launch one job for each.
    words = [*launcher_words, f"worker=range({worker_count(spec.tune)})"]
    try:
        multirun(Composer("worker", config_dirs), words, job, None)
    except Stopped:
        return
    except Exception as error:
        note(f"Error: {explain(error)}")
        sys.exit(1)


if __name__ == "__main__":
    serve()
