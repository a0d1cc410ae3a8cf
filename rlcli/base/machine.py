"""The processor, and the helper processes that run on it."""

import contextlib
import ctypes
import math
import os
import subprocess
import sys
import threading
import time
from typing import Any

import psutil

from rlcli.base import in_memory, signals
from rlcli.base.quotas import cpu_quotas, memory_quotas


def allowed_cpus() -> set[int]:
    """The numbers of the processors that this process may run on."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set(range(os.cpu_count() or 1))


def cores() -> int:
    """The cores that this process may use. Part of a core counts as one."""
    return math.ceil(min([len(allowed_cpus()), *(quota.cores for quota in cpu_quotas())]))


def total_memory() -> int:
    """In bytes, within the limit of a container or a job."""
    return min([int(psutil.virtual_memory().total), *memory_quotas()])


def prepare_process() -> None:
    """Settings that torch's libraries read as they load, so call this before importing it."""
    # Idle OpenMP threads otherwise spin for milliseconds on the cores that env workers need.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    os.environ.setdefault("KMP_BLOCKTIME", "0")
    if sys.platform == "linux":
        # By default glibc unmaps every large block on free, and the next step faults it back in.
        trim_threshold, mmap_threshold = -1, -3
        with contextlib.suppress(AttributeError, OSError):
            libc = ctypes.CDLL(None)
            libc.mallopt(mmap_threshold, 32 << 20)
            libc.mallopt(trim_threshold, 256 << 20)


def start_helper(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run one of rlcli's modules in a new interpreter that sees the same packages and objects as this one."""
    path = os.pathsep.join(entry or os.getcwd() for entry in sys.path)
    environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": path}
    environment |= {"RLCLI_PARENT": str(os.getpid()), **in_memory.for_helpers()}
    return subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], env=environment, **options)


def serve_parent() -> None:
    """In a helper: leave signals to the parent, which needs its helpers to checkpoint, and never outlive it."""
    signals.ignore()

    def watch() -> None:
        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(int(os.environ["RLCLI_PARENT"]))
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
