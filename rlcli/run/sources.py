"""Which `Source` feeds a run's learners."""

import numpy as np

from rlcli.data.source import DatasetSource, Source
from rlcli.run.collecting import local_collector
from rlcli.run.remote import RemoteCollector
from rlcli.run.selfplay import OpponentPool
from rlcli.run.setup import Setup
from rlcli.run.status import TimeSpent


def make_source(setup: Setup, action_rng: np.random.Generator, pool: OpponentPool | None, spent: TimeSpent) -> Source:
    learner = setup.learners[0]
    if learner.is_offline:
        return DatasetSource(len(setup.learners), round(learner.updates_per_rollout()))
    if setup.config.remote.actors:
        return RemoteCollector(setup)
    return local_collector(setup, action_rng, pool, spent)
