"""A collector for a run's learners, on envs in this process or its workers."""

import time

import numpy as np

from rlcli.data.actors import Actor, PolicyActor
from rlcli.data.collector import Collector
from rlcli.envs.asynchronous import AsynchronousEnvs
from rlcli.envs.board import Seats
from rlcli.envs.copies import Plan
from rlcli.envs.pool import Envs
from rlcli.envs.spaces import Arrays
from rlcli.nets.policy import Policy
from rlcli.run.selfplay import OpponentPool
from rlcli.run.setup import Setup
from rlcli.run.status import TimeSpent


class _LearnerActor(PolicyActor):
    """Explores, and notes how long that takes, which tells a slow policy from a slow env."""

    def __init__(self, seats: Seats, policy: Policy, rng: np.random.Generator, spent: TimeSpent) -> None:
        super().__init__(seats, policy, rng, explore=True)
        self._spent = spent

    def act(self) -> Arrays:
        start = time.perf_counter()
        outputs = super().act()
        self._spent.act += time.perf_counter() - start
        return outputs


def local_collector(
    setup: Setup, rng: np.random.Generator, pool: OpponentPool | None = None, spent: TimeSpent | None = None
) -> Collector:
    config, learner = setup.config, setup.learners[0]
    # For rollouts of whole episodes, each copy waits at the end of its own.
    pauses = learner.supports.whole_episodes
    max_steps = learner.rollout_length if pauses else 0
    plan = Plan(config.env, setup.layout, config.seed, config.env.n_envs, max_steps=max_steps, pauses=pauses)
    envs = AsynchronousEnvs(plan) if config.env.asynchronous else Envs(plan)
    actors: list[list[Actor]] = [
        [_LearnerActor(seats, own.policy, rng, spent or TimeSpent())]
        for seats, own in zip(envs.board.groups, setup.learners, strict=True)
    ]
    if pool:
        for group_actors, opponent in zip(actors, pool.actors(envs.board), strict=True):
            group_actors.append(opponent)
    return Collector(envs, actors, learner.rollout_length)
