"""Time to a result on all cores, from typing the command; and whether the cost of a step stays flat.

usage: python benchmarks/results.py [times] [flat]
"""

import json
import sys

import numpy as np
from measure import RLCLI, UNTRACKED, rlcli, run, scratch
from peers import outcome_in, rl_zoo

# For each of rlcli's env files, the id under which RL Zoo has its preset.
ENVS = {"cartpole": "CartPole-v1", "lunar_lander": "LunarLander-v3"}


def times() -> None:
    """Each side's own preset, to its end, with its default evaluation and tracking."""
    for env, env_id in ENVS.items():
        with scratch() as folder:
            runs = [rlcli("train", f"env={env}", f"seed={seed}", RLCLI_CACHE=str(folder)) for seed in (20, 21, 22)]
            theirs = run(rl_zoo("--algo", "ppo", "--env", env_id, "--seed", "21"), folder)
        (_, cold), *warm = runs
        print(
            f"{env}: {cold.seconds:.0f} s cold, {[round(usage.seconds, 1) for _, usage in warm]} s warm, "
            f"returns {[round(result['return_mean']) for result, _ in runs]}; "
            f"RL Zoo {theirs.seconds:.0f} s, return {outcome_in(theirs.output)[1]:.0f}",
            flush=True,
        )


def flat() -> None:
    for algo, steps in (("ppo", 500_000), ("dqn", 150_000)):
        words = f"algo={algo}", "env=cartpole", "zoo=none", *UNTRACKED, f"steps={steps}", "out=out"
        with scratch() as folder:
            memory = run([*RLCLI, "train", *words], folder).memory
            rows = [json.loads(line) for line in (folder / "out/metrics.jsonl").read_text().splitlines()]
        rates = [f"{np.median(part):,.0f}" for part in np.array_split([row["steps_per_second"] for row in rows], 10)]
        # Counted from the end, as the start of the process is imports.
        tenth = round(2 * rows[-1]["train_seconds"] / 10)
        print(
            f"{algo}, first and last tenth of {steps:,} steps: {rates[0]} and {rates[-1]} steps/s, "
            f"{memory[-9 * tenth - 2]:.3f} and {memory[-3]:.3f} GB",
            flush=True,
        )
    for copies in (8, 80):
        result, _ = rlcli("train", "env=cartpole", "zoo=none", *UNTRACKED, f"env.n_envs={copies}", "engine=native")
        print(f"ppo, {copies} copies: {1e6 * result['train_seconds'] / result['steps']:.1f} µs a step")


if __name__ == "__main__":
    for part in (times, flat):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
