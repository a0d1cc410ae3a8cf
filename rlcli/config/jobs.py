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
from typing import Any

from omegaconf import DictConfig, OmegaConf

from rlcli.base import signals
from rlcli.base.console import note
from rlcli.base.credentials import redact
from rlcli.base.errors import Stopped, explain
from rlcli.base.machine import prepare_process
from rlcli.base.trees import Tree, select
from rlcli.tracking.tracker import session

_SECONDS_OF_GRACE = 600


@dataclass(frozen=True)
class Sweep:
    """A job's place in its multirun."""

    launch: str
    swept: dict[str, Any]
    # The job's own overrides.
    words: list[str]


@dataclass(frozen=True)
class Outcome:
    failed: bool
    # A line for the launching terminal, which may not see the job's own output.
    report: str | None


Job = Callable[[Tree, Sweep], str | None]


@dataclass
class Task:
    """What a launcher pickles and calls. Submitit writes it to disk, so only Ray's copy is given `environment`."""

    job: Job
    swept: list[str]
    launch: str
    home: str = field(default_factory=os.getcwd)
    environment: dict[str, str] = field(default_factory=dict)

    def __call__(self, config: DictConfig) -> Outcome:
        """One failure doesn't cost the other jobs their turn."""
        from hydra.core.hydra_config import HydraConfig

        tree: Any = OmegaConf.to_container(config, resolve=False)
        words: Any = OmegaConf.to_container(HydraConfig.get().overrides.task, resolve=False)
        sweep = Sweep(self.launch, {key: select(tree, key) for key in self.swept}, words)
        os.environ.update(self.environment)
        prepare_process()
        folder = self.home if Path(self.home).is_dir() else _stand_in(self.home)
        host = f"On {socket.gethostname()}, in {folder}: " * (folder != self.home)
        try:
            with contextlib.chdir(folder), _outlasting_preemption():
                report = self.job(tree, sweep)
        except Exception as error:
            note(f"Error: {explain(error)}")
            return Outcome(True, redact(f"{host}{' '.join(words)} failed: {explain(error)}"))
        return Outcome(False, report and host + report)


def _stand_in(home: str) -> Path:
    """On a host without the launching folder: a lasting copy of what Ray sent, which Ray itself deletes."""
    folder = Path.home() / "rlcli-work" / Path(home).name
    return Path(shutil.copytree(os.getcwd(), folder, dirs_exist_ok=True))


@contextlib.contextmanager
def _outlasting_preemption() -> Iterator[None]:
    if "SUBMITIT_FOLDER" not in os.environ:
        yield
        return
    try:
        with signals.deferred(), session():
            yield
    except Stopped as stop:
        note(str(stop))
        if "SLURM_JOB_ID" in os.environ and stop.exit_code == 128 + signal.SIGTERM:
            # Slurm's next signal tells a pre-emption from a cancellation. A job that had exited wouldn't be requeued.
            time.sleep(_SECONDS_OF_GRACE)
        raise
