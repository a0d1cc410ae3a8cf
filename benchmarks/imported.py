"""Five of RL Zoo's CartPole presets, trained by RL Zoo and by rlcli on three seeds each, and scored on 10 episodes.

usage: python benchmarks/imported.py [ALGO ...]
"""

import sys

from measure import UNTRACKED, rlcli, run, scratch
from peers import imported_preset, outcome_in, rl_zoo

ENV = "CartPole-v1"
# The presets' own budgets, apart from A2C's 500,000.
STEPS = {"ppo": 100_000, "trpo": 100_000, "ars": 50_000, "dqn": 50_000, "a2c": 150_000}

if __name__ == "__main__":
    for algo in sys.argv[1:] or STEPS:
        with scratch() as folder:
            words = *imported_preset(algo, ENV, folder), *UNTRACKED, f"steps={STEPS[algo]}"
            arguments = "--algo", algo, "--env", ENV, "--eval-freq", "-1", "-n", str(STEPS[algo]), "--seed"
            theirs = [outcome_in(run(rl_zoo(*arguments, seed), folder).output)[1] for seed in "123"]
            own = [rlcli("train", *words, f"seed={seed}")[0]["return_mean"] for seed in "123"]
        cells = (", ".join(f"{score:.0f}" for score in sorted(side)) for side in (theirs, own))
        print(f"| `{algo}` | {STEPS[algo]:,} | {' | '.join(cells)} |", flush=True)
