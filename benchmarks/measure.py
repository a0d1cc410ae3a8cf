"""What the benchmarks share: running a command on chosen cores, and watching its time and memory."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

RLCLI = sys.executable, "-m", "rlcli"
UNTRACKED = "tracking.mlflow=false", "log.progress=false", "eval.every=0", "checkpoint.every=0"


@dataclass
class Usage:
    seconds: float
    # The resident memory of the whole process tree in GB, twice a second. Shared pages count once for each process.
    memory: list[float]
    output: str


def run(command: Sequence[str], folder: Path, cores: int | None = None, **environment: str) -> Usage:
    pinned = sorted(os.sched_getaffinity(0))[:cores]
    with tempfile.TemporaryFile("w+") as log:
        start, memory = time.perf_counter(), []
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | environment,
            stdout=log,
            stderr=log,
            preexec_fn=lambda: os.sched_setaffinity(0, pinned),
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                root = psutil.Process(process.pid)
                memory.append(sum(member.memory_info().rss for member in [root, *root.children(True)]) / 1e9)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{output[-3000:]}")
    return Usage(seconds, memory, output)


def processor() -> str:
    lines = (line.split(":", 1) for line in Path("/proc/cpuinfo").read_text().splitlines() if ":" in line)
    facts = {name.strip(): value.strip() for name, value in lines}
    widest = next((name for name in ("avx512f", "avx2") if name in facts.get("flags", "").split()), "other vectors")
    return f"{len(os.sched_getaffinity(0))} threads of {facts.get('model name', 'a processor')}, with {widest}"


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def rlcli(*words: str, cores: int | None = None, **environment: str) -> tuple[Mapping[str, Any], Usage]:
    """A command's `result.json`, from a run in an empty folder."""
    with scratch() as folder:
        usage = run([*RLCLI, *words, "out=out"], folder, cores, **environment)
        return json.loads((folder / "out/result.json").read_text()), usage
