"""A process that puts a study's workers on one of Hydra's launchers, and waits for them."""

import contextlib
import functools
import json
import logging
import signal
import sys
from pathlib import Path
from typing import Any

import psutil

from rlcli.base.console import note
from rlcli.base.errors import Stopped, UsageError, explain
from rlcli.base.machine import serve_parent
from rlcli.base.trees import Tree
from rlcli.config.compose import Composer
from rlcli.config.launch import multirun
from rlcli.run.setup import prepare
from rlcli.tune import worker
from rlcli.tune.plan import read_brief, stored_brief, worker_count, write_brief


def _work(folder: Path, stored: Tree, deadline: float, *job: Any) -> None:
    brief = stored_brief(stored, folder)
    if not (folder / "study.yaml").is_file():
        if not brief.tune.storage:
            raise UsageError(f"This host can't see {folder}. Without a shared disk, give storage=postgresql://...")
        write_brief(folder, brief)
    # A host that lacks the env would otherwise take every point for an invalid one.
    prepare(brief.baseline)
    worker.attend(folder, brief, deadline)


def _stop(number: int, frame: Any) -> None:
    """Jobs on this machine stop with the study. Those in Slurm's queue go on with it."""
    jobs = psutil.Process().children(recursive=True)
    for job in jobs:
        with contextlib.suppress(psutil.Error):
            job.kill()
    raise Stopped("Stopped.", number)


def serve() -> None:
    serve_parent()
    signal.signal(signal.SIGTERM, _stop)
    logging.disable(logging.INFO)
    folder, deadline, (config_dirs, words) = Path(sys.argv[1]), float(sys.argv[2]), json.loads(sys.argv[3])
    brief = read_brief(folder)
    job = functools.partial(_work, folder, brief.model_dump(mode="json"), deadline)
    try:
        multirun(Composer("worker", config_dirs), [*words, f"worker=range({worker_count(brief.tune)})"], job, None)
    except Stopped:
        return
    except Exception as error:
        note(f"Error: {explain(error)}")
        sys.exit(1)


if __name__ == "__main__":
    # Imported by name, so that a launcher's pickle can refer to `_work`.
    from rlcli.tune import launched

    launched.serve()
