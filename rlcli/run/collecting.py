"""The collector that feeds a run's learners."""

import numpy as np

from rlcli.data.actors import Actor, PolicyActor
from rlcli.data.collector import Collector
from rlcli.envs.asynchronous import AsynchronousEnvs
from rlcli.envs.copies import Plan
from rlcli.envs.pool import Envs
from rlcli.run.selfplay import OpponentPool
from rlcli.run.setup import Setup


def local_collector(setup: Setup, rng: np.random.Generator, pool: OpponentPool | None = None) -> Collector:
    config, learner = setup.config, setup.learners[0]
    pauses = learner.supports.whole_episodes
    cap = learner.rollout_length if pauses else 0
    plan = Plan(config.env, setup.layout, config.seed, config.env.n_envs, max_steps=cap, pauses=pauses)
    envs = AsynchronousEnvs(plan) if config.env.asynchronous else Envs(plan)
    lineups: list[list[Actor]] = [
        [PolicyActor(seats, learner.policy, rng, explore=True)]
        for seats, learner in zip(envs.board.groups, setup.learners, strict=True)
    ]
    for lineup, actor in zip(lineups, pool.actors(envs.board), strict=True) if pool else ():
        lineup.append(actor)
    return Collector(envs, lineups)
