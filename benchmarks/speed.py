"""RL Zoo's presets under RL Zoo, SBX and rlcli's two engines, in turn on one core, three times.

Each row replaces its part of docs/speed.json, which docs/generate.py and benchmarks/chart.py put in the manual.

usage: python benchmarks/speed.py [ROW ...]
"""

import contextlib
import json
import sys
import time
import timeit
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from measure import UNTRACKED, Usage, rlcli, run, scratch
from peers import imported_preset, outcome_in, rl_zoo
from torch.utils.flop_counter import FlopCounterMode

from rlcli.base.files import read_json
from rlcli.config.compose import Composer
from rlcli.engine.native import has_bfloat16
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


# The rows whose products are large enough for bfloat16 to matter.
LARGE = "sac-pendulum", "ppo-pong"
FIGURES = Path(__file__).parents[1] / "docs/speed.json"


def limits(words: Sequence[str], folder: Path) -> tuple[float, float]:
    """Steps/s of the env's copies alone, and of the products alone at this core's best rate for a large one."""
    tree = Composer("train")([*words, "engine=eager", "threads=1", "env.workers=0"])
    with contextlib.closing(Run(prepare(tree), folder)) as training:
        training.source.start()
        while training.steps <= tree["algo"].get("learning_starts", -1):
            training._collect_and_update()
        before = training.steps
        with FlopCounterMode(display=False) as counter:
            training._collect_and_update()
        flops_per_step = counter.get_total_flops() / (training.steps - before)
        envs, start, steps = training.source.envs, time.perf_counter(), 0  # type: ignore[attr-defined]
        while time.perf_counter() - start < 1:
            steps += envs.step()[0]
        env_rate = steps / (time.perf_counter() - start)
    square = torch.randn(512, 512)
    return env_rate, 2 * 512**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=30)) / flops_per_step


def compare(name: str, folder: Path) -> dict[str, Any]:
    algo, env, steps, has_sbx = ROWS[name]
    # A game of Pong takes too long for a policy this young to be worth more than one.
    episodes = "1" if "Pong" in env else "10"
    words = *imported_preset(algo, env, folder), *UNTRACKED, f"steps={steps}", f"eval.episodes={episodes}"
    own = {"native": ["engine=native"], "eager": ["engine=eager"]}
    own |= {"bfloat16": ["precision=bfloat16"]} if name in LARGE and has_bfloat16() else {}
    sides: dict[str, dict[str, list[float]]] = {}

    def keep(side: str, rate: float, usage: Usage, score: float) -> None:
        figures = {"rate": rate, "seconds": usage.seconds, "memory": max(usage.memory), "return": score}
        print(name, side, *(f"{key} {value:.5g}" for key, value in figures.items()), sep=", ", flush=True)
        for key, value in figures.items():
            sides.setdefault(side, {}).setdefault(key, []).append(round(value, 2))

    def run_rlcli(side: str, *choices: str) -> None:
        alone = "threads=1", "env.workers=0"
        result, usage = rlcli("train", *words, *choices, *alone, cores=1, RLCLI_CACHE=str(folder / "cache"))
        keep(side, result["steps"] / result["train_seconds"], usage, result["return_mean"])

    run_rlcli("cold", "engine=native")
    if "bfloat16" in own:
        # Its builds are its own, and would otherwise count in the first seed's time and memory.
        run_rlcli("unreported", *own["bfloat16"], f"steps={steps // 3}")
        del sides["unreported"]
    for seed in "123":
        arguments = "--algo", algo, "--env", env, "--eval-freq", "-1", "-n", str(steps), "--seed", seed
        for side in ["RL Zoo", "SBX"] if has_sbx else ["RL Zoo"]:
            usage = run(rl_zoo(*arguments, sbx=side == "SBX"), folder, cores=1, EPISODES=episodes)
            rate, score = outcome_in(usage.output)
            keep(side, rate, usage, score)
        for side, choices in own.items():
            run_rlcli(side, *choices, f"seed={seed}")
    env_rate, arithmetic_rate = limits(words, folder)
    return {"steps": steps, "env_alone": round(env_rate), "arithmetic_alone": round(arithmetic_rate), "sides": sides}


if __name__ == "__main__":
    for name in sys.argv[1:] or ROWS:
        with scratch() as folder:
            row = compare(name, folder)
        rows = (read_json(FIGURES) if FIGURES.exists() else {}) | {name: row}
        lines = (f'"{key}": {json.dumps(rows[key])}' for key in ROWS if key in rows)
        FIGURES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
