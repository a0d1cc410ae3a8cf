"""An exported C file's size, stack and time for one call, and how far its actions are from the agent's.

usage: python benchmarks/c_export.py
"""

import subprocess
from pathlib import Path

import gymnasium
import numpy as np
from measure import UNTRACKED, processor, scratch

import rlcli
from rlcli.api.exporting import export
from rlcli.base.files import shipped

STEPS = 1000
SHORT = *UNTRACKED, "zoo=none", "env=hopper", "engine=eager", "threads=1", "eval.episodes=1", "net.hidden=[256,256]"
TRAINED = {
    "PPO, 256x256": ("algo=ppo", "steps=2048", "env.n_envs=1", "algo.n_steps=1024", "algo.standardize_obs=true"),
    "SAC, 256x256": ("algo=sac", "steps=200", "env.n_envs=1", "algo.learning_starts=100", "algo.batch_size=32"),
}
# It reads the observations, writes the actions, and prints the processor's microseconds for a call in the best round.
MAIN = f"""
#define POLICY_DECLARATIONS_ONLY
#include "policy.c"
#include <stdio.h>
#include <time.h>
static float obs[{STEPS}][POLICY_OBS_SIZE], actions[{STEPS}][POLICY_ACTION_SIZE];
int main(void) {{
  double best = 1e9;
  if (fread(obs, sizeof obs, 1, stdin) != 1) return 1;
  for (int round = 0; round < 20; round++) {{
    clock_t start = clock();
    for (int step = 0; step < {STEPS}; step++) policy_act(obs[step], actions[step]);
    double microseconds = 1e6 * (clock() - start) / CLOCKS_PER_SEC / {STEPS};
    if (microseconds < best) best = microseconds;
  }}
  fprintf(stderr, "%f", best);
  return fwrite(actions, sizeof actions, 1, stdout) != 1;
}}
"""


def played(run: Path, env_id: str) -> tuple[np.ndarray, np.ndarray]:
    """The observations and actions of the agent's own episodes."""
    agent, env = rlcli.load(run), gymnasium.make(env_id)
    observations, actions = [], []
    observation, _ = env.reset(seed=0)
    for _ in range(STEPS):
        observations.append(observation)
        actions.append(agent.act(observation, deterministic=True))
        observation, _, terminated, truncated, _ = env.step(actions[-1])
        if terminated or truncated:
            observation, _ = env.reset()
    return np.array(observations, np.float32), np.array(actions)


def report(name: str, run: Path, folder: Path) -> None:
    result = export(run, folder / "policy.c")
    observations, actions = played(run, result["env"])
    (folder / "main.c").write_text(MAIN)
    subprocess.run(["gcc", "-std=c99", "-O2", "-fstack-usage", "-c", "policy.c"], cwd=folder, check=True)
    subprocess.run(["gcc", "-std=c99", "-O2", "main.c", "policy.o", "-o", "main", "-lm"], cwd=folder, check=True)
    done = subprocess.run([folder / "main"], input=observations.tobytes(), capture_output=True, check=True)
    difference = np.abs(np.frombuffer(done.stdout, np.float32) - actions.ravel()).max()
    stack = (folder / "policy.su").read_text().split("\t")[1]
    print(
        f"| {name}, {result['env']} | {(folder / 'policy.c').stat().st_size / 1000:.0f} kB "
        f"| {result['constant_bytes'] / 1000:.0f} kB | {stack} of {result['stack_bytes']} B "
        f"| {float(done.stderr):.1f} µs | {difference:.1e} |"
    )


def main() -> None:
    print(f"gcc -O2, on {processor()}\n")
    print("| policy | file | constants | stack: used, of the bound | one call | largest difference |")
    print("|---|---|---|---|---|---|")
    with scratch() as folder:
        report("PPO, 64x64", shipped("zoo") / "ppo/hopper", folder)
        report("SAC, 64x64", shipped("zoo") / "sac/pendulum", folder)
        for index, (name, words) in enumerate(TRAINED.items()):
            rlcli.train(*SHORT, *words, out=folder / str(index))
            report(name, folder / str(index), folder)


if __name__ == "__main__":
    main()
