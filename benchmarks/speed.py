"""RL Zoo's presets under RL Zoo, SBX and rlcli's two engines, in turn on one core, three times.

usage: python benchmarks/speed.py [ROW ...]
"""

import contextlib
import statistics
import sys
import time
import timeit
from collections.abc import Sequence
from pathlib import Path

import torch
from measure import UNTRACKED, rlcli, run, scratch
from peers import imported_preset, outcome_in, rl_zoo
from torch.utils.flop_counter import FlopCounterMode

from rlcli.config.compose import Composer
from rlcli.run.loop import Run
from rlcli.run.setup import prepare

# The algorithm, the env, the steps, and whether SBX has it.
ROWS = {
    "ppo-cartpole": ("ppo", "CartPole-v1", 100_000, True),
    "ppo-lander": ("ppo", "LunarLander-v3", 49_152, True),
    "ppo-hopper": ("ppo", "Hopper-v4", 10_240, True),
    "ppo-lstm": ("ppo_lstm", "CartPoleNoVel-v1", 5120, False),
    "dqn-cartpole": ("dqn", "CartPole-v1", 12_800, True),
    "sac-pendulum": ("sac", "Pendulum-v1", 1500, True),
    "ppo-pong": ("ppo", "PongNoFrameskip-v4", 3072, False),
}


def spread(values: Sequence[float], form: str = ",.0f") -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def limits(words: Sequence[str], folder: Path) -> tuple[float, float]:
    """Steps/s of the env's copies alone, and of the products alone at this core's best rate for a large one."""
    tree = Composer("train")([*words, "engine=eager", "threads=1", "env.workers=0"])
    with contextlib.closing(Run(prepare(tree), folder)) as training:
        training.collector.start()
        while training.steps <= tree["algo"].get("learning_starts", -1):
            training._collect_and_update()
        before = training.steps
        with FlopCounterMode(display=False) as counter:
            training._collect_and_update()
        flops_per_step = counter.get_total_flops() / (training.steps - before)
        envs, start, steps = training.collector.envs, time.perf_counter(), 0  # type: ignore[union-attr]
        while time.perf_counter() - start < 1:
            steps += envs.step()[0]
        env_rate = steps / (time.perf_counter() - start)
    square = torch.randn(512, 512)
    return env_rate, 2 * 512**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=30)) / flops_per_step


def compare(name: str, folder: Path) -> None:
    algo, env, steps, has_sbx = ROWS[name]
    episodes = "1" if "Pong" in env else "10"
    words = *imported_preset(algo, env, folder), *UNTRACKED, f"steps={steps}", f"eval.episodes={episodes}"
    # For each side, each run's steps/s, seconds, GB and return.
    runs: dict[str, list[tuple[float, ...]]] = {}
    for seed in "123":
        arguments = "--algo", algo, "--env", env, "--eval-freq", "-1", "-n", str(steps), "--seed", seed
        for side in ["RL Zoo", *["SBX"] * has_sbx]:
            usage = run(rl_zoo(*arguments, sbx=side == "SBX"), folder, cores=1, EPISODES=episodes)
            rate, score = outcome_in(usage.output)
            runs.setdefault(side, []).append((rate, usage.seconds, max(usage.memory), score))
        for side in ["native, cold"] * (seed == "1") + ["native", "eager"]:
            own = f"seed={seed}", f"engine={side.split(',')[0]}", "threads=1", "env.workers=0"
            result, usage = rlcli("train", *words, *own, cores=1, RLCLI_CACHE=str(folder / "cache"))
            rate = result["steps"] / result["train_seconds"]
            runs.setdefault(side, []).append((rate, usage.seconds, max(usage.memory), result["return_mean"]))
    baseline = statistics.median(run[0] for run in runs["RL Zoo"])
    print(f"{name}, {steps:,} steps: side | steps/s | times RL Zoo's | wall s | peak GB | return")
    for side, own_runs in runs.items():
        rates, seconds, memory, scores = zip(*own_runs, strict=True)
        ratio = statistics.median(rates) / baseline
        print(f"| {side} | {spread(rates)} | {ratio:.1f} | {spread(seconds)} | {max(memory):.2f} | {spread(scores)} |")
    print("Limits in steps/s: the env alone {:,.0f}, the arithmetic alone {:,.0f}".format(*limits(words, folder)))


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    for name in sys.argv[1:] or ROWS:
        with scratch() as folder:
            compare(name, folder)
