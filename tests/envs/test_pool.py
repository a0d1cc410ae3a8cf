"""All the copies of a plan, in this process or in workers."""

import contextlib

import numpy as np
import pytest
from envs.making import (
    CARTPOLE,
    env_config,
    plan_of,
)

from rlcli.base.errors import RunError
from rlcli.envs.pool import Envs


def test_a_state_from_this_process_goes_on_exactly_in_workers():
    with (
        contextlib.closing(Envs(plan_of(CARTPOLE, 3))) as here,
        contextlib.closing(Envs(plan_of(env_config("CartPole-v1", workers=2), 3))) as there,
    ):
        here.start()
        for _ in range(15):
            here.step()
        there.load_state_dict(here.state_dict())
        assert not there.restarted.any()
        for _ in range(15):
            assert there.step() == here.step()
        np.testing.assert_equal(there.board.groups[0].inputs, here.board.groups[0].inputs)


@pytest.mark.parametrize(("fault", "field"), [("observation", r"observation\[0\]"), ("reward", "reward")])
def test_a_nan_is_named_where_it_enters(fault, field):
    with contextlib.closing(Envs(plan_of(env_config("toys:Faulty", kwargs={"fault": fault, "after": 1}), 2))) as envs:
        envs.start()
        with pytest.raises(RunError, match=f"copy 0 of the env gave NaN in its {field}"):
            envs.step()
