"""An algorithm of the user's own."""

from pathlib import Path

import pytest
from helpers import QUIET, TINY, cli, interrupted, read, rows, write

import rlcli


@pytest.mark.slow
def test_the_documented_algorithm_from_a_users_own_module_learns():
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text()
    for name in ("reinforce.py", "conf/algo/reinforce.yaml"):
        write(name, page.partition(f"# {name}\n")[2].partition("```")[0])
    cli("train", *QUIET, "algo=reinforce", "env=toys:Guess", "steps=3000", "out=run")
    assert read("run/result.json")["return_mean"] == 5
    assert "reinforce" in cli("list", "algos")


OWN_ALGORITHM = """
from rlcli.algos.ppo import PPO, PPOConfig


class Config(PPOConfig):
    adjustable = ("loose",)

    loose: int
    fixed: int


class Mine(PPO):
    Config = Config

    def update(self, rollout):
        return super().update(rollout) | {"loose": self.config.loose}
"""


def test_a_resume_may_change_the_keys_in_a_configs_adjustable_tuple():
    write("mine.py", OWN_ALGORITHM)
    write("conf/algo/mine.yaml", "defaults: [ppo, _self_]\nalgo: {_target_: mine.Mine, loose: 1, fixed: 1}\n")
    folder = interrupted(*TINY, "algo=mine")
    with pytest.raises(rlcli.UsageError, match=r"algo\.fixed can't change.*These can:.* algo\.loose"):
        rlcli.resume(folder, "algo.fixed=2")
    # The tuple adds to the marked keys, such as `n_epochs`.
    rlcli.resume(folder, "algo.loose=2", "algo.n_epochs=2")
    assert [row["algo/loose"] for row in rows(folder)] == [1, 1, 2, 2]
