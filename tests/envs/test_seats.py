"""Spaces, masks, memory and games of several agents."""

from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch
from helpers import QUIET, TINY, cli, compose, interrupted, opened, rows, train, write
from hypothesis import given, settings
from hypothesis import strategies as st

import rlcli
from rlcli.base.settings import validate
from rlcli.cli import enjoy
from rlcli.config.library import Library
from rlcli.envs import spec_json
from rlcli.envs.config import EnvConfig
from rlcli.envs.make import make_base
from rlcli.envs.spaces import Spec

QUICK_ENVS = "cartpole_no_velocity", "minigrid_empty", "rps", "tictactoe", "simple_world_comm"
BRIEF = "algo.n_steps=4", "steps=24", "eval.max_steps=4", "env.workers=0", "net.features=16", "net.channels=[4,4,4]"


@pytest.mark.parametrize(
    "env",
    [pytest.param(name, marks=[] if name in QUICK_ENVS else pytest.mark.slow) for name in Library().options("env")]
    + [
        pytest.param("pong_two_player env.kwargs.obs_type=rgb_image", marks=pytest.mark.slow),
        pytest.param("boxing_two_player env.kwargs.obs_type=ram wrappers=atari_two_player_ram", marks=pytest.mark.slow),
        "atari env.kwargs.game=Seaquest",
    ],
)
def test_every_env_file_trains_resumes_and_renders(env):
    words = *TINY, *BRIEF, *f"env={env}".split()
    resumed = rlcli.resume(interrupted(*words, at=16))
    assert (resumed["weights_sha256"], resumed["exact"]) == (rlcli.train(*words)["weights_sha256"], True)
    enjoy.run(compose("run=stopped", "video=clip.mp4", command="enjoy"))
    assert Path("clip.mp4").stat().st_size > 500
    with opened(*words) as run:
        batch = run.collector.collect(4 if "two_player" not in env else 20)[0][0]
    names = run.layout.groups[0].spec.leaves
    assert any(((batch[name] != batch[f"next.{name}"])[batch["valid"]]).any() for name in names), "The agent is blind"


@pytest.mark.parametrize("env", ["butterfly/pistonball-v6", "mpe/simple_spread-v4"])
def test_a_parallel_env_shows_what_the_librarys_own_does_when_rendering(env):
    config = validate(EnvConfig, compose(f"env={env}")["env"])
    own, theirs = make_base(config), pettingzoo.make("parallel", env, render_mode="rgb_array")
    own.reset(seed=3), theirs.reset(seed=3)
    for _ in range(3):
        actions = {agent: own.action_space(agent).sample() for agent in own.agents}
        np.testing.assert_equal(own.step(actions)[:2], theirs.step(actions)[:2])


@pytest.mark.parametrize("env", ["hopper", "swimmer", "ant"])
def test_the_camera_follows_a_robot(env):
    def robot_pixels(*words):
        with make_base(validate(EnvConfig, compose(f"env={env}", *words)["env"]), render=True) as own:
            own.reset(seed=0)
            data = own.unwrapped.data
            own.render()
            own.unwrapped.set_state(data.qpos + 15 * (np.arange(len(data.qpos)) == 0), data.qvel)
            frame = own.render().astype(int)
        # Only the robot is brown.
        return (frame[..., 0] > frame[..., 1] + 8).sum()

    assert robot_pixels() > 500
    assert robot_pixels("env.kwargs.camera_id=-1") < 500


leaf_spaces = st.sampled_from(
    [
        gymnasium.spaces.Discrete(3, start=-4),
        gymnasium.spaces.MultiDiscrete([[2, 3]], start=[[1, 5]]),
        gymnasium.spaces.MultiBinary([2, 2]),
        gymnasium.spaces.Box(np.float32([-1, 3]), np.float32([9, 4])),
        gymnasium.spaces.Box(-np.inf, np.inf, ()),
        gymnasium.spaces.Box(0, 255, (2, 1), np.uint8),
    ]
)
nested_spaces = st.recursive(
    leaf_spaces,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(gymnasium.spaces.Tuple)
        | st.dictionaries(st.sampled_from("zab"), inner, min_size=1).map(gymnasium.spaces.Dict)
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(nested_spaces)
def test_any_space_survives_flattening_and_storage(space):
    spec = spec_json.from_json(spec_json.to_json(Spec(space, space)))
    assert spec == Spec(space, space)
    space.seed(0)
    sample, arrays = (
        space.sample(),
        {name: np.zeros((1, *shape), dtype) for name, (shape, dtype) in spec.inputs.items()},
    )
    spec.write(arrays, 0, sample, None)
    for copy in (spec.read(arrays, 0), spec.actions.decode(spec.actions.encode(sample))):
        np.testing.assert_allclose(*(gymnasium.spaces.flatten(space, value) for value in (copy, sample)), atol=1e-5)
    assert space.contains(spec.actions.decode(spec.actions.random(np.random.default_rng(0), None)))


def test_nested_spaces_learn():
    assert (
        train("env=toys:Nested", "net.features=8", "net.channels=[2,2,2]", "steps=600", "algo.learning_rate=3e-3")[
            "return_mean"
        ]
        == 8
    )


def test_the_actor_doesnt_see_what_only_the_critic_does():
    words = "env=toys:Nested", "net.critic_only=[secret]", "net.encoder={_target_:toys.SumEncoder,width:5}", "net=gru"
    with opened(*words) as run:
        policy, inputs = run.learners[0].policy, run.collector.lineups[0][0]._inputs
        (first, first_value), (second, second_value) = (
            policy(inputs),
            policy(inputs | {"obs.secret": torch.ones(8, 2)}),
        )
    assert first.mean.equal(second.mean)
    assert not first_value.equal(second_value)
    assert train(*words)["steps"] == 128


@pytest.mark.parametrize("through", ["observation", "info"])
@pytest.mark.parametrize("net", ["mlp", "lstm"])
def test_masks_hold_in_training_evaluation_and_enjoy(through, net):
    """Pitfall 15."""
    result = train("env=toys:Masked", f"env.kwargs.through={through}", f"net={net}", "callbacks=video", "out=run")
    assert result["return_mean"] == rlcli.evaluate("run", "eval.deterministic=false")["return_mean"] == -6
    assert list(Path("run/videos").iterdir())


@pytest.mark.parametrize("net", ["lstm", "gru"])
def test_memory_recalls(net):
    words = (
        "env=toys:Recall",
        f"net={net}",
        "net.sequence_length=8",
        "net.memory_size=16",
        "algo.n_steps=16",
        "algo.batch_size=128",
    )
    assert rlcli.train(*QUIET, *words, "steps=3000", "algo.n_epochs=4", "algo.learning_rate=5e-3")["return_mean"] == 1


def test_sequences_give_the_outputs_that_acting_did():
    with opened("env=tictactoe", "net=lstm", "net.sequence_length=4", "algo.standardize_obs=false") as run:
        run.collector.collect(7)
        learner, (batch,) = run.learners[0], run.collector.collect(21)[0]
    for minibatch in learner.minibatches(learner.with_advantages(batch, 0.9), 32).epochs(1, learner.rng):
        distribution, value = learner.policy(minibatch)
        real = minibatch["weight"] > 0
        torch.testing.assert_close(value[real], minibatch["value"][real])
        torch.testing.assert_close(distribution.log_prob(minibatch["action"])[real], minibatch["log_prob"][real])


def seat_histories(env, *lengths):
    """Each seat's transitions, over rollouts that cut episodes anywhere."""
    with opened(f"env={env}", "env.n_envs=1") as run:
        batches = [run.collector.collect(length)[0][0] for length in lengths]
    names = "obs", "reward", "next.obs", "terminated", "truncated"
    return [
        [
            tuple(batch[name][t, seat].item() for name in names)
            for batch in batches
            for t in np.flatnonzero(batch["valid"][:, seat])
        ]
        for seat in range(batches[0]["valid"].shape[1])
    ]


@pytest.mark.parametrize("lengths", [(6,), (1,) * 6, (2, 2, 2), (4, 2)])
def test_each_sides_last_move_carries_its_own_result(lengths):
    """Pitfall 16."""
    first, second = seat_histories("toys:Scripted", *lengths)
    assert first == [(0, 0, 2, False, False), (2, 1, 3, True, False)] * 2
    assert second == [(1, -1, 3, True, False)] * 2


def test_agents_that_die_or_join_keep_their_rewards_and_add_no_rows():
    """Pitfall 17."""
    steady, early, late = seat_histories("toys:ComeAndGo", 3, 2)
    assert [row[1:] for row in steady[-2:]] == [(1, 4, False, False), (1, 5, False, True)]
    assert early == [(0, 1, 1, False, False), (1, 5, 2, True, False)]
    assert late == [(3, 1, 4, False, False), (4, 1, 5, False, True)]
    assert train("env=toys:ComeAndGo")["by_agent"] == {"steady": 5, "early": 6, "late": 2}


def test_absent_steps_change_no_loss_or_statistic():
    """Pitfall 17."""
    outcomes = []
    for junk in (0, 7):
        with opened("env=toys:ComeAndGo") as run:
            (batch,), _ = run.collector.collect(20)
            for name in ("obs", "next.obs", "value", "log_prob"):
                batch[name][~batch["valid"]] = junk
            outcomes.append((run.learners[0].learn_from(batch), run.agent.weights()))
    np.testing.assert_equal(*outcomes)


def test_self_play_is_scored_per_seat_against_fixed_opponents():
    """Pitfall 18."""
    result = train("env=toys:Scripted", "selfplay=latest", "eval.episodes=5")
    assert (result["by_agent"], result["returns"]) == ({"first": 1, "second": -1}, [1, -1, 1, -1, 1])
    assert (result["wins"], result["draws"], result["losses"]) == (3, 0, 2)
    assert result["outcomes"]["second"] == {"wins": 0, "draws": 0, "losses": 2}


def test_the_pools_seats_are_not_learned_from():
    with opened("env=tictactoe", "env.n_envs=4") as run:
        assert run.collector.collect(10)[0][0]["valid"].any(0).tolist() == [True, False, False, True] + [True] * 4


def test_opponents_can_be_runs_functions_or_people():
    one, two = (train("env=tictactoe", f"seed={seed}")["folder"] for seed in (0, 1))
    there, back = rlcli.evaluate(one, f"eval.opponent={two}"), rlcli.evaluate(two, f"eval.opponent={one}")
    assert there["returns"] == [-score for score in reversed(back["returns"])]
    scripted = rlcli.evaluate(one, "eval.opponent=toys:first_legal_move", episodes=1)
    # A person who tries every square in order also takes the first legal one.
    typed = "junk\n" + "".join(f"{square}\n" for square in range(9))
    output = cli("enjoy", f"run={one}", "eval.opponent=human", "video=game.mp4", input=typed)
    assert "'junk' is not a legal move" in output
    assert f"return {scripted['return_mean']:g} " in output


@pytest.mark.parametrize(
    ("words", "groups"),
    [
        ("env=simple_spread", ["shared"]),
        ("env=simple_spread env.policies=separate", ["agent_0", "agent_1", "agent_2"]),
        ("env=simple_spread env.policies={pair:[agent_0,agent_2]}", ["pair", "agent_1"]),
        ("env=simple_world_comm", ["leadadversary_0", "adversary_0", "agent_0"]),
        ("env=simple_world_comm env.wrappers={pad_observations:{},pad_action_space:{}}", ["shared"]),
    ],
)
def test_policies_are_shared_where_spaces_match(words, groups):
    with opened(*words.split(), "env.n_envs=1") as run:
        assert [group.name for group in run.collector.envs.plan.layout.groups] == groups


def test_one_policy_cant_take_two_spaces():
    with pytest.raises(rlcli.UsageError, match="pad_observations"):
        train("env=simple_world_comm", "env.policies={all:'*'}")


@pytest.mark.parametrize(("env", "size"), [("simple_spread", 54), ("toys:ComeAndGo", 3), ("toys:Scripted", 2)])
def test_mappos_critic_sees_the_global_state(env, size):
    with opened("algo=mappo", f"env={env}", "env.n_envs=1") as run:
        assert run.collector.collect(2)[0][0]["state"].shape[2] == size
        assert "state" not in run.learners[0].policy.actor_shapes
    assert train("algo=mappo", f"env={env}")["steps"] == 128


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_ready_made_vector_env(mode):
    words = "env=toys:vector_cartpole", f"env.kwargs.mode={mode}"
    with opened(*words) as run:
        (batch,), episodes = run.collector.collect(100)
    assert (batch["reward"][batch["valid"]] == 1).all()
    assert all(episode.length == episode.mean_return for episode in episodes)
    fallen = (np.abs(batch["next.obs"][..., 2]) > 0.2095) | (np.abs(batch["next.obs"][..., 0]) > 2.4)
    assert batch["terminated"].any()
    assert (fallen == batch["terminated"]).all()
    result = rlcli.resume(interrupted(*TINY, *words, "eval.episodes=7", "eval.max_steps=9", "callbacks=video"))
    assert (len(result["returns"]), max(result["lengths"])) == (7, 9)
    assert rows("stopped")[-1]["step"] >= 128


def test_the_documented_way_to_bring_in_an_old_gym_env():
    page = (Path(__file__).parents[2] / "docs/envs.md").read_text()
    write("legacy.py", page.partition("# legacy.py\n")[2].partition("```")[0])
    write("old_api.py", OLD_API)
    words = "env=legacy:make", "env.kwargs={module:old_api,name:Old}"
    assert rlcli.resume(interrupted(*TINY, *words))["weights_sha256"] == train(*words)["weights_sha256"]


OLD_API = """
import gym, numpy as np
class Old(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (2,)), gym.spaces.MultiBinary(3)
    def seed(self, seed=None):
        self.rng = np.random.default_rng(seed)
    def reset(self):
        return self.rng.random(2)
    def step(self, action):
        return self.rng.random(2), float(action.sum()), self.rng.random() < 0.1, {}
"""
