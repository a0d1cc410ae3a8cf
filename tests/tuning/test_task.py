"""Every trial is scored on the baseline's task, and the held-out test on episodes that chose nothing."""

from pathlib import Path

import pytest
from helpers import compose, read

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.scoring import task_id, task_of
from rlcli.base.trees import merge, nest
from rlcli.config.reading import read_yaml
from rlcli.tuning.spec import read_spec
from rlcli.tuning.task import scored_as

GAMMAS = "+space.algo.gamma=interval(0.5,0.9)"
STACK = "env.wrappers={frame_skip:{skip:2},frame_stack:{n:2},time_limit:{steps:9}}"


def test_an_easier_env_cant_win(small_study, capsys):
    """The toy pays 1 a step, so the longer env would score 30."""
    result = small_study("+space.env.kwargs.length=choice(30)")
    assert result["tuned"]["returns"] == result["baseline"]["returns"] == [3]
    (folder,) = Path("study/trials").glob("search-1-*")
    assert read_yaml(folder / "config.yaml")["env"]["kwargs"] == {"length": 30}
    assert read(folder / "result.json")["score"] == 3
    assert "in training only: env.kwargs.length" in capsys.readouterr().err


@pytest.mark.parametrize("own", [(), ("eval.env.kwargs.size=7", "eval.env.wrappers.time_limit.steps=50")])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("env.kwargs.size", 2),
        ("env.kwargs.weather", {"wind": 0, "rain": 1}),
        ("env.reset_options", {"level": 1}),
        ("env.wrappers.time_limit.steps", 900),
        ("env.wrappers.time_limit.train_only", True),
        ("env.wrappers.frame_skip", None),
        ("env.wrappers.sticky_actions", {"probability": 0.1}),
        ("env.wrappers.limit", {"_target_": "gymnasium.wrappers.TimeLimit", "max_episode_steps": 2}),
    ],
)
def test_a_trial_has_the_baselines_task(key, value, own):
    trust.choose(value)
    baseline = compose("env=toys:Toy", "env.kwargs={size:5,weather:{wind:3}}", STACK, *own)
    trial = scored_as(baseline, merge(baseline, nest(key, value)))
    scored, wanted = task_of(trial), task_of(baseline)
    # A wrapper that the trial lacks goes back to its place by `before`.
    if scored["env"]["wrappers"]["frame_skip"].pop("before", None) != "frame_stack":
        assert task_id(trial) == task_id(baseline)
    assert scored == wanted


def test_a_point_whose_policy_doesnt_fit_the_baselines_env_is_invalid(small_study):
    with pytest.raises(UsageError, match=r"is valid\. The last: The policy was made for"):
        small_study("+space.env.kwargs.continuous=choice(true)")


def test_a_wrapper_that_prepares_the_policys_input_is_scored_as_trained():
    baseline = compose("env=toys:Toy", STACK)
    changes = {"frame_stack": {"n": 4}, "frame_skip": {"skip": 8}}
    stack = task_of(scored_as(baseline, merge(baseline, nest("env.wrappers", changes))))["env"]["wrappers"]
    assert (stack["frame_stack"], stack["frame_skip"]) == ({"n": 4}, {"skip": 2})


def test_each_study_has_its_own_held_out_seeds_unless_it_is_told_to_repeat_one(small_study):
    first, second = (small_study(GAMMAS, "trials=1", f"out={name}")["baseline"]["seeds"] for name in "ab")
    assert first != second
    draw = read_spec(Path("a")).tune.holdout_draw
    assert small_study(GAMMAS, "trials=1", f"holdout_draw={draw}")["baseline"]["seeds"] == first


def test_the_held_out_test_plays_new_episodes_and_both_rivals_the_same(small_study):
    """This env's score is its seed's first random number, whatever the policy does."""
    Path("lottery.py").write_text(
        "import toys\nclass Lottery(toys.Toy):\n    def reward(self, action):\n        return self.np_random.random()\n"
    )
    result = small_study(GAMMAS, "env=lottery:Lottery", "eval.seed=4", "holdout_seeds=2")
    searched = {read(path)["score"] for path in Path("study/trials").glob("search-*/result.json")}
    assert result["tuned"]["returns"] == result["baseline"]["returns"]
    assert (len(searched), len(searched | set(result["tuned"]["returns"]))) == (1, 3)
