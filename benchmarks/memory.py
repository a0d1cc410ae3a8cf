"""The replay's memory on Atari and its cost to sample as it grows; and a run's memory over 50 videos.

usage: python benchmarks/memory.py
"""

import contextlib
import timeit
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil
from measure import UNTRACKED, rlcli, scratch

from rlcli.config.compose import Composer
from rlcli.run.loop import Run
from rlcli.run.setup import prepare


@contextlib.contextmanager
def dqn(*words: str) -> Iterator[Any]:
    tree = Composer("train")(["algo=dqn", "zoo=none", "engine=eager", "threads=1", *words])
    with scratch() as folder, contextlib.closing(Run(prepare(tree), folder)) as run:
        run.source.start()
        yield run


def atari_replay() -> None:
    tiny_net = "net.channels=[1,1,1]", "net.features=1"
    with dqn("env=pong_atari", "env.n_envs=16", "env.workers=0", "algo.buffer_size=100000", *tiny_net) as run:
        before = psutil.Process().memory_info().rss
        while run.steps < 100_000:
            run.learners[0].replay.add(run.source.collect_steps(4)[0][0])
        print(f"100,000 steps of 84x84x4 frames: {(psutil.Process().memory_info().rss - before) / 1e9:.2f} GB")


def sampling(size: int, prioritized: bool) -> float:
    """Microseconds for a minibatch of 256 three-step windows, with its priorities' update."""
    with dqn("env=cartpole", "env.n_envs=16", f"algo.buffer_size={size}", f"algo.prioritized={prioritized}") as run:
        replay, rng, ((batch,), _) = run.learners[0].replay, np.random.default_rng(0), run.source.collect_steps(256)
    while replay.ring.added < size:
        replay.add(batch)

    def draw() -> None:
        slots, importance = replay.draw(256, rng)
        weight = replay.windows(slots, importance, rng)["weight"]
        if prioritized:
            replay.reprioritize(slots, rng.random(256), weight, 0.6)

    return min(timeit.repeat(draw, number=200, repeat=5)) / 200 * 1e6


def videos() -> None:
    words = "env=pendulum", "steps=51200", "algo.n_epochs=1", "engine=eager", "eval.max_steps=20"
    memory = rlcli("train", *words, *UNTRACKED, "callbacks.video.every=1024")[1].memory
    # The least in each part, since ffmpeg comes and goes.
    parts = np.array_split(memory[len(memory) // 3 : -2], 3)
    print("Over 50 videos:", ", ".join(f"{part.min():.3f} GB" for part in parts))


if __name__ == "__main__":
    atari_replay()
    for prioritized in (False, True):
        costs = (f"{sampling(size, prioritized):.0f} µs at {size:,}" for size in (100_000, 1_000_000))
        print(f"{'Prioritised' if prioritized else 'Uniform'} sampling: {', '.join(costs)}")
    videos()
