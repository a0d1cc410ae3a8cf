"""Pistonball's image stack (blue channel, 84x84, 3 frames), in rlcli and in SuperSuit.

usage: python benchmarks/wrappers.py
"""

import statistics
import time

import pettingzoo
import supersuit

from rlcli.base.settings import validate
from rlcli.config.compose import Composer
from rlcli.envs.config import EnvConfig
from rlcli.envs.wrappers.stack import Stack

STEPS = 60


def make_pistonball(*overrides: str) -> pettingzoo.ParallelEnv:
    tree = Composer("train")(["env=pistonball", "zoo=none", *overrides])
    return Stack(validate(EnvConfig, tree["env"]), training=True).env


def rate(env: pettingzoo.ParallelEnv, seed: int) -> float:
    """Steps per second, with random actions."""
    env.reset(seed=seed)
    start = time.perf_counter()
    for _ in range(STEPS):
        env.step({agent: env.action_space(agent).sample() for agent in env.agents})
        if not env.agents:
            env.reset()
    return STEPS / (time.perf_counter() - start)


if __name__ == "__main__":
    # It draws its agents' views only if it has a render mode.
    plain = pettingzoo.make("parallel", "butterfly/pistonball-v6", render_mode="rgb_array", max_cycles=125)
    blue = supersuit.color_reduction_v0(plain, "B")
    envs = {
        "SuperSuit": supersuit.frame_stack_v1(supersuit.resize_v1(blue, 84, 84, linear_interp=True), 3),
        "rlcli": make_pistonball(),
        "PettingZoo alone": plain,
        "rlcli without wrappers": make_pistonball("wrappers=none"),
    }
    rates = {name: statistics.median(rate(env, seed) for seed in range(3)) for name, env in envs.items()}
    for name, own in rates.items():
        print(f"{name}: {own:.1f} steps/s, {own / rates['SuperSuit']:.1f}x")
