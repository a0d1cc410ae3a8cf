"""PPO's defaults, random search and TPE at an equal budget, all scored on the same held-out seeds.

usage: python benchmarks/samplers.py [TRIALS]
"""

import sys

from measure import UNTRACKED, rlcli

STEPS = {"CartPole-v1": 6_000, "Acrobot-v1": 12_000, "Pendulum-v1": 20_000}

if __name__ == "__main__":
    trials = sys.argv[1] if sys.argv[1:] else "20"
    for env, steps in STEPS.items():
        row = {}
        for sampler in ("random", "tpe"):
            words = f"env={env}", f"steps={steps}", f"trials={trials}", f"sampler={sampler}", "pruner=none"
            result, _ = rlcli("tune", *words, *UNTRACKED, "engine=native", "confirm_seeds=2", "holdout_seeds=8")
            for name, side in (("defaults", "baseline"), (sampler, "tuned")):
                row[name] = f"{result[side]['mean']:.0f} ± {result[side]['interval'][1] - result[side]['mean']:.0f}"
            row[sampler] += " (published)" * result["improved"]
        print(f"| {env} | {steps:,} | {' | '.join(row.values())} |", flush=True)
