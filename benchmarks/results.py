"""Time to a result on all cores, from typing the command; and whether the cost of a step stays flat.

usage: python benchmarks/results.py [times] [flat]
"""

import json
import sys

import numpy as np
from measure import RLCLI, UNTRACKED, rlcli, run, scratch
from peers import outcome_in, rl_zoo

# For each of rlcli's env files, the id under which RL Zoo has its preset, and the seeds to run.
ENVS = {"cartpole": ("CartPole-v1", (20, 21, 22)), "lunar_lander": ("LunarLander-v3", (20,))}


def times() -> None:
    """Each side's own preset, to its end, with its default evaluation and tracking. The sides take turns."""
    for env, (env_id, seeds) in ENVS.items():
        for seed in seeds:
            with scratch() as folder:
                typed = "train", "algo=ppo", f"env={env}", f"seed={seed}"
                (result, cold), (_, warm) = (rlcli(*typed, RLCLI_CACHE=str(folder)) for _ in range(2))
                theirs = run(rl_zoo("--algo", "ppo", "--env", env_id, "--seed", str(seed)), folder)
            print(
                f"{env}, seed {seed}: {cold.seconds:.1f} s cold, {warm.seconds:.1f} s warm, "
                f"return {result['return_mean']:.0f}; "
                f"RL Zoo {theirs.seconds:.1f} s, return {outcome_in(theirs.output)[1]:.0f}",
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
