"""`rlcli compare` on 1,000 runs: 5 groups, 4 envs and 50 seeds, made from one real run of 100 rows.

usage: python benchmarks/compare.py [FOLDER]
"""

import json
import random
import sys
from itertools import product
from pathlib import Path

import yaml
from measure import RLCLI, run, scratch

from rlcli.base.files import to_yaml, write_atomically


def fill(folder: Path) -> None:
    words = "zoo=none", "steps=6400", "algo.n_steps=8", "algo.n_epochs=1", "tracking.mlflow=false", "out=real"
    run([*RLCLI, "train", *words], folder)
    config = yaml.safe_load((folder / "real/config.yaml").read_text())
    rows = [json.loads(line) for line in (folder / "real/metrics.jsonl").read_text().splitlines()]
    for env, epochs, seed in product("ABCD", range(1, 6), range(50)):
        copy, factor = folder / f"runs/{env}-{epochs}-{seed}", random.gauss(5 + epochs, 2)
        config["env"]["name"], config["algo"]["n_epochs"], config["seed"] = env, epochs, seed
        config["overrides"] = {"algo.n_epochs": epochs, "seed": seed}
        scaled = ({key: value * factor if "return" in key else value for key, value in row.items()} for row in rows)
        write_atomically(copy / "config.yaml", to_yaml(config))
        (copy / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in scaled))
        (copy / "result.json").write_bytes((folder / "real/result.json").read_bytes())


if __name__ == "__main__":
    with scratch() as folder:
        fill(folder)
        out = Path(sys.argv[1]).absolute() if sys.argv[1:] else folder / "report"
        print(f"1,000 runs compared in {run([*RLCLI, 'compare', f'out={out}'], folder).seconds:.1f} s")
