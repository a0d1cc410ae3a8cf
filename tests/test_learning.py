"""Whole runs that must reach a score. Each takes from seconds to minutes."""

import pytest

import rlcli

pytestmark = pytest.mark.slow


def trained(words, seed=11):
    return rlcli.train(*words.split(), "tracking.mlflow=false", "eval.every=0", seed=seed)


@pytest.mark.parametrize(
    ("words", "score"),
    [
        ("env=cartpole eval.episodes=50", 495),
        ("env=lunar_lander eval.episodes=50", 200),
        ("env=Pendulum-v1 eval.episodes=50", -300),
        ("env=Blackjack-v1 eval.episodes=20000", -0.1),
        ("env=cartpole_no_velocity eval.episodes=50", 475),
    ],
)
def test_ppo_reaches(words, score):
    assert trained(words)["return_mean"] >= score


def test_without_memory_the_velocities_are_missed():
    assert trained("env=cartpole_no_velocity net=mlp")["return_mean"] < 150


def test_self_play_beats_random_at_tic_tac_toe():
    first, second = trained("env=tictactoe eval.episodes=2000")["outcomes"].values()
    assert first["wins"] >= 900
    assert second["losses"] < 50


@pytest.mark.parametrize("algo", ["ppo", "mappo"])
def test_simple_spread_beats_random(algo):
    assert trained(f"algo={algo} env=simple_spread eval.episodes=200")["return_mean"] > -21
