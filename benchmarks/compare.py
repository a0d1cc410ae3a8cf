"""The time and memory of `rlcli list runs` and `rlcli compare`, on copies of one real run of 100 rows.

There are 1,000 runs in 5 groups, on 4 envs with 50 seeds; and 3 runs of 100,000 rows.
To measure another version of rlcli, put its checkout on PYTHONPATH.

usage: python benchmarks/compare.py [FOLDER]
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from itertools import cycle, product
from pathlib import Path

import yaml
from measure import RLCLI, run, scratch

from rlcli.base.files import to_yaml, write_atomically


def copy_run(real: Path, copy: Path, env: str, epochs: int, seed: int, row_count: int) -> None:
    config = yaml.load((real / "config.yaml").read_text(), yaml.CSafeLoader)
    config["env"]["name"], config["algo"]["n_epochs"], config["seed"] = env, epochs, seed
    config["overrides"] = {"algo.n_epochs": epochs, "seed": seed}
    write_atomically(copy / "config.yaml", to_yaml(config))
    header = json.loads((real / "checkpoints/last/checkpoint.json").read_text())
    write_atomically(copy / "checkpoints/last/checkpoint.json", json.dumps(header | {"config": config}, indent=1))
    shutil.copy(real / "result.json", copy)

    rows = [json.loads(line) for line in (real / "metrics.jsonl").read_text().splitlines()]
    factor = random.gauss(5 + epochs, 2)
    with (copy / "metrics.jsonl").open("w") as file:
        for count, row in zip(range(1, row_count + 1), cycle(rows)):
            scaled = {key: value * factor if "return" in key else value for key, value in row.items()}
            print(json.dumps(scaled | {"step": 64 * count, "seconds": count, "train_seconds": count}), file=file)


def measure(title: str, folder: Path, *words: str) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([*RLCLI, *words], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"rlcli {' '.join(words)} failed.")
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{title}: {seconds:.2f} s, {cpu_seconds:.2f} CPU s, peak {usage.ru_maxrss / 1000:,.0f} MB", flush=True)


if __name__ == "__main__":
    with scratch() as folder:
        words = "zoo=none", "steps=6400", "algo.n_steps=8", "algo.n_epochs=1", "tracking.mlflow=false", "out=real"
        run([*RLCLI, "train", *words], folder)
        measure("list runs, of none", folder, "list", "runs")
        for env, epochs, seed in product("ABCD", range(1, 6), range(50)):
            copy_run(folder / "real", folder / f"runs/{env}-{epochs}-{seed}", env, epochs, seed, 100)
        for seed in range(3):
            copy_run(folder / "real", folder / f"long/{seed}", "A", 1, seed, 100_000)
        out = Path(sys.argv[1]).absolute() if sys.argv[1:] else folder / "report"
        measure("list runs, of 1,000", folder, "list", "runs")
        measure("compare, 1,000 runs", folder, "compare", f"out={out}")
        measure("compare, 3 runs of 100,000 rows", folder, "compare", "runs=long", "out=long-report")
