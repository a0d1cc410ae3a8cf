"""PPO on CartPole with RL Zoo's preset: RL Zoo, then rlcli's two engines, in turn on the same core.

usage: python benchmarks/speed.py [STEPS]
"""

import statistics
import sys

from measure import UNTRACKED, rlcli, run, scratch
from peers import rate_in, rl_zoo

RL_ZOOS_PRESET = (
    "zoo=none env=CartPole-v1 env.n_envs=8 algo.n_steps=32 algo.batch_size=256 algo.n_epochs=20 algo.gamma=0.98 "
    "algo.gae_lambda=0.8 algo.learning_rate=linear(0.001,0) algo.clip_range=linear(0.2,0) "
    "algo.standardize_obs=false algo.standardize_reward=false"
)

if __name__ == "__main__":
    steps = sys.argv[1] if sys.argv[1:] else "100000"
    rates: dict[str, list[float]] = {"RL Zoo": [], "native": [], "eager": []}
    for seed in "123":
        with scratch() as folder:
            command = rl_zoo("--algo", "ppo", "--env", "CartPole-v1", "--eval-freq", "-1", "-n", steps, "--seed", seed)
            rates["RL Zoo"].append(rate_in(run(command, folder, cores=1).output))
        for engine in ("native", "eager"):
            words = *RL_ZOOS_PRESET.split(), *UNTRACKED, f"steps={steps}", f"seed={seed}", f"engine={engine}"
            result, _ = rlcli("train", *words, cores=1)
            rates[engine].append(result["steps"] / result["train_seconds"])
    for name, own in rates.items():
        ratio = statistics.median(own) / statistics.median(rates["RL Zoo"])
        print(f"{name}: {statistics.median(own):,.0f} steps/s ({min(own):,.0f} to {max(own):,.0f}), {ratio:.1f}x")
