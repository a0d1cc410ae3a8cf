"""The main job, as typed, on each seed given. The first starts from an empty build cache.

The preset stops at a good evaluation, which flatters that score. So each agent also plays games that chose nothing.

usage: python benchmarks/pong.py FOLDER SEED [SEED ...]
"""

import json
import sys
from pathlib import Path

from measure import RLCLI, run, scratch

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    with scratch() as cache:
        for seed in sys.argv[2:]:
            command = [*RLCLI, "train", "algo=ppo", "env=pong_atari", f"seed={seed}", f"out=seed-{seed}"]
            usage = run(command, folder, RLCLI_CACHE=str(cache))
            result = json.loads((folder / f"seed-{seed}/result.json").read_text())
            run([*RLCLI, "eval", f"run=seed-{seed}", "seed=1", "episodes=20", "out=fresh.json"], folder)
            fresh = json.loads((folder / "fresh.json").read_text())
            print(
                f"seed {seed}: return {result['return_mean']:+.1f} over {len(result['returns'])} games, "
                f"{fresh['return_mean']:+.1f} over 20 new ones, {result['steps']:,} steps, "
                f"{usage.seconds / 60:.1f} min, {max(usage.memory):.2f} GB, "
                f"{result['steps'] / result['train_seconds']:.0f} steps/s",
                flush=True,
            )
