"""Training and evaluating on nested spaces, masks, memory, wrappers and games, through the public API."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import toys
from helpers import QUIET, TINY, cli, interrupted, train, write

import rlcli

# A policy that ignores either leaf of NestedGuess's observation scores at most 9.
NESTED_THRESHOLD = 11


def test_nested_spaces_learn():
    """Each part of the nested action must follow its own leaf of the nested observation."""
    words = "env=toys:NestedGuess", "steps=1500", "algo.n_epochs=4", "algo.learning_rate=5e-3"
    assert train(*words)["return_mean"] >= NESTED_THRESHOLD


def test_no_constant_action_solves_the_nested_task():
    env = toys.NestedGuess()
    for gear, button in itertools.product((1, 2, 3), (0, 1)):
        env.reset(seed=gear)
        action = {"gear": gear, "buttons": (np.int8([button]), np.float32([3]))}
        assert sum(env.step(action)[1] for _ in range(env.length)) == 5 < NESTED_THRESHOLD


@pytest.mark.parametrize("through", ["observation", "info"])
@pytest.mark.parametrize("net", ["mlp", "lstm"])
def test_masks_hold_in_training_evaluation_and_enjoy(through, net):
    """The env raises on an illegal move, so finishing shows that none was made."""
    result = train("env=toys:Masked", f"env.kwargs.through={through}", f"net={net}", "callbacks=video", "out=run")
    assert result["return_mean"] == rlcli.evaluate("run", "eval.deterministic=false")["return_mean"] == -6
    assert list(Path("run/videos").iterdir())


def test_random_and_sticky_actions_respect_the_mask():
    assert (
        train("env=toys:Masked", "env.wrappers={sticky_actions:{},action_noise:{probability:0.5}}")["return_mean"] == -6
    )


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


def test_a_training_only_wrapper_is_left_out_of_evaluation():
    result = train("env=toys:Toy", "env.wrappers.time_limit={steps:2,train_only:true}")
    assert result["lengths"] == [3, 3]


def test_self_play_is_scored_per_seat_against_fixed_opponents():
    """The learner takes each seat in turn, since the mean over both sides of a zero-sum game is always 0."""
    result = train("env=toys:Scripted", "selfplay=latest", "eval.episodes=5")
    assert (result["by_agent"], result["returns"]) == ({"first": 1, "second": -1}, [1, -1, 1, -1, 1])
    assert (result["wins"], result["draws"], result["losses"]) == (3, 0, 2)
    assert result["outcomes"]["second"] == {"wins": 0, "draws": 0, "losses": 2}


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
