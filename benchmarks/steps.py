"""The speed rows' hot steps and peak memory, in this checkout and in an earlier release, on one core.

For `times`, both stay loaded and take turns at short bursts of calls, so the machine's changing speed hits them alike.

usage: python benchmarks/steps.py times|memory RELEASE_CHECKOUT [ROW ...]
"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import UNTRACKED, run, scratch
from peers import imported_preset

_BURSTS, _BURST_SECONDS = 21, 0.05


def serve(words: list[str]) -> None:
    """Train until every hot step has run. Then, for each step named on stdin, print the seconds that a call takes."""
    from rlcli.base.machine import prepare_process

    prepare_process()
    from rlcli.base.errors import UsageError
    from rlcli.config.compose import Composer
    from rlcli.engine.steps import Call, Engine, Tensors
    from rlcli.run.callbacks import Callback
    from rlcli.run.loop import Run
    from rlcli.run.setup import prepare

    calls: dict[str, Callable[[], object]] = {}

    class Noting(Engine):
        def prepare(self, module: object, name: str, example: Tensors) -> Call:
            call = super().prepare(module, name, example)  # type: ignore[arg-type]
            calls[name] = lambda: call(example)
            return call

    class Built(UsageError):
        """Ends the run before its last evaluation and checkpoint."""

    class StopOnceBuilt(Callback):
        def on_step(self, run: object) -> None:
            if "learn" in calls:
                raise Built

    setup = prepare(Composer("train")([*words, "engine=eager"]))
    Noting("native", bfloat16=os.environ.get("BFLOAT16") == "1").attach(setup.learners[0])
    setup.callbacks["done"] = StopOnceBuilt()
    with contextlib.suppress(Built):
        Run(setup, Path()).train()
    print(json.dumps(list(calls)), flush=True)
    for name in sys.stdin:
        call = calls[name.strip()]
        call()
        count, start = 0, time.perf_counter()
        while (spent := time.perf_counter() - start) < _BURST_SECONDS:
            call()
            count += 1
        print(spent / count, flush=True)


@contextlib.contextmanager
def served(checkout: Path, words: list[str], folder: Path, **environment: str) -> Iterator[Callable[[str], str]]:
    """Gives a function that sends a line, unless it is empty, and returns the answer."""
    command = [sys.executable, __file__, "--serve", *words]
    environment |= {"PYTHONPATH": str(checkout)}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | environment, stdin=pipe, stdout=pipe, text=True
    ) as side:

        def ask(line: str) -> str:
            assert side.stdin is not None
            assert side.stdout is not None
            if line:
                print(line, file=side.stdin, flush=True)
            return side.stdout.readline()

        yield ask


def times(name: str, checkouts: list[Path], words: list[str], folder: Path) -> None:
    rounding = str(int(name.endswith("bfloat16")))
    with contextlib.ExitStack() as stack:
        sides = [stack.enter_context(served(checkout, words, folder, BFLOAT16=rounding)) for checkout in checkouts]
        steps, _ = (json.loads(ask("")) for ask in sides)
        for step in steps:
            bursts = [[float(ask(step)) for ask in sides] for _ in range(_BURSTS)]
            before, now = (1e6 * statistics.median(side) for side in zip(*bursts, strict=True))
            print(f"{name} {step}: {before:,.0f} µs in the release, {now:,.0f} µs here, {now / before:.2f}", flush=True)


def memory(name: str, checkouts: list[Path], words: list[str], folder: Path) -> None:
    """The peak of a short run, with the compiler's processes: from an empty cache, and then again."""
    own_peak = "import atexit, resource; atexit.register(lambda: print(resource.getrusage(0).ru_maxrss))"
    command = [sys.executable, "-c", f"{own_peak}; from rlcli.cli.main import main; main()", "train", *words]
    command += ["engine=native", f"precision={name.partition(':')[2] or 'float32'}", "eval.episodes=1"]
    for cache in ("empty", "full"):
        peaks = []
        for checkout in checkouts:
            usage = run(command, folder, PYTHONPATH=str(checkout), RLCLI_CACHE=str(folder / "cache"))
            peaks.append(max(1024 * int(usage.output.split()[-1]) / 1e9, *usage.memory))
        print(f"{name}, {cache} cache: {peaks[0]:.3f} GB in the release, {peaks[1]:.3f} GB here", flush=True)


def main(part: str, release: str, *names: str) -> None:
    from speed import LARGE, ROWS

    from rlcli.engine.native import has_bfloat16

    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    checkouts = [Path(release).resolve(), Path(__file__).resolve().parents[1]]
    for name in names or [*ROWS, *(f"{row}:bfloat16" for row in LARGE if has_bfloat16())]:
        algo, env, steps, _ = ROWS[name.partition(":")[0]]
        with scratch() as folder:
            words = [
                *imported_preset(algo, env, folder),
                *UNTRACKED,
                "threads=1",
                "env.workers=0",
                f"steps={steps // 2}",
            ]
            {"times": times, "memory": memory}[part](name, checkouts, words, folder)


if __name__ == "__main__":
    if sys.argv[1] == "--serve":
        serve(sys.argv[2:])
    else:
        main(*sys.argv[1:])
