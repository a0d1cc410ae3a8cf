"""Recording datasets, and the runs that learn from them."""

from pathlib import Path

import gymnasium
import minari
import numpy as np
import pytest
from helpers import QUIET, cli, interrupted, opened, rows, train, write

import rlcli
from rlcli.base.errors import UsageError
from rlcli.cli import record as command
from rlcli.config.compose import Composer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def datasets(monkeypatch, working_folder):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(working_folder / "datasets"))


def record(folder, *words):
    command.run(Composer("record")([f"run={folder}", "dataset=demo/shown-v0", *words]))
    return "algo.dataset=demo/shown-v0"


def test_record_writes_the_evaluations_episodes_and_never_overwrites():
    result = train("eval.episodes=5")
    words = "record", f"run={result['folder']}", "episodes=5", "dataset=pole-v0"
    assert "Next: rlcli train algo=bc" in cli(*words)
    episodes = list(minari.load_dataset("pole-v0").iterate_episodes())
    assert sorted(episode.rewards.sum() for episode in episodes) == sorted(result["returns"])
    assert rlcli.load(result["folder"]).act_batch(episodes[0].observations[:-1]) == episodes[0].actions.tolist()
    assert "already exists" in cli(*words, code=2)


@pytest.mark.parametrize("root", ["kept", "~/kept"])
def test_datasets_may_be_kept_at_a_relative_path(root, monkeypatch, working_folder):
    monkeypatch.setenv("HOME", str(working_folder))
    monkeypatch.setenv("MINARI_DATASETS_PATH", root)
    dataset = record(train()["folder"])
    assert Path("kept/demo/shown-v0/data/main_data.hdf5").is_file()
    assert rlcli.train(*QUIET, "algo=bc", dataset, "steps=10")["steps"] == 10


@pytest.mark.parametrize("algo", ["bc", "gail", "gail_trpo"])
@pytest.mark.parametrize("env", ["toys:Masked env.kwargs.through=info net=lstm", "toys:Nested", "toys:Masked"])
def test_imitation_takes_any_space_and_resumes_exactly(algo, env):
    shared = *f"env={env}".split(), "net.features=4", "net.channels=[1,1,1]"
    words = *QUIET, *shared, record(train(*shared)["folder"]), f"algo={algo}", "steps=96", "algo.batch_size=32"
    if algo != "bc":
        words += "env.n_envs=2", "algo.n_steps=16", "algo.discriminator_batch_size=8"
    assert rlcli.resume(interrupted(*words, at=50))["weights_sha256"] == rlcli.train(*words)["weights_sha256"]


def write_gail_around(base, inner):
    write("conf/algo/mine.yaml", f"defaults: [{base}, /rlcli/discriminator, _self_]\nalgo:\n  inner: {inner}\n")


@pytest.mark.parametrize(
    ("base", "inner", "env", "loss"),
    [("dqn", "rlcli.algos.dqn.DQN", "cartpole", "loss"), ("sac", "rlcli.algos.sac.SAC", "pendulum", "critic_loss")],
)
def test_gail_around_an_off_policy_algorithm_resumes_exactly(base, inner, env, loss):
    write_gail_around(base, inner)
    shared = f"env={env}", "net.hidden=[8]", "env.n_envs=2", "eval.max_steps=20", "eval.episodes=2"
    words = *QUIET, *shared, record(train(*shared)["folder"], "episodes=2"), "algo=mine", "steps=96"
    words += "algo.learning_starts=24", "algo.batch_size=16", "algo.gradient_steps=2", "algo.buffer_size=200"
    words += "algo.discriminator_batch_size=8", "algo.discriminator_learning_rate=linear(1e-2,0)"
    alone, resumed = rlcli.train(*words, "out=alone"), rlcli.resume(interrupted(*words, at=50))
    assert (resumed["weights_sha256"], resumed["exact"]) == (alone["weights_sha256"], True)
    assert {"algo/discriminator_loss", f"algo/{loss}"} <= rows("alone")[-1].keys()
    # Only through the rewards in the replay can their sign reach the policy.
    signs = [rlcli.train(*words, f"algo.reward_sign={sign}")["weights_sha256"] for sign in ("positive", "negative")]
    assert signs[0] != signs[1]


@pytest.mark.parametrize("inner", ["rlcli.algos.bc.BC", "rlcli.algos.gail.GAIL"])
def test_gail_around_what_plays_no_env_is_refused(inner):
    write_gail_around("bc", inner)
    with pytest.raises(UsageError, match=f"algo.inner={inner} should be an algorithm that plays an env"):
        rlcli.train(*QUIET, "algo=mine", "algo.dataset=shown-v0")
    assert not Path("runs").exists()


def test_cloning_a_teacher_with_memory_and_starting_ppo_from_it():
    shared = "env=toys:Recall", "net=gru", "net.memory_size=16", "net.sequence_length=8"
    teacher = rlcli.train(
        *QUIET, *shared, "steps=3000", "algo.n_steps=16", "algo.n_epochs=4", "algo.learning_rate=5e-3"
    )
    clone = rlcli.train(*QUIET, *shared, record(teacher["folder"]), "algo=bc", "steps=100", "algo.burn_in=4")
    assert (clone["return_mean"], clone["steps"]) == (1, 100)
    assert train(*shared, f"init={clone['folder']}", "algo.learning_rate=1e-6", "eval.episodes=20")["return_mean"] == 1
    with pytest.raises(UsageError, match="init doesn't fit"):
        train("env=toys:Recall", f"init={clone['folder']}")


def test_init_also_sets_target_networks():
    folder = rlcli.train(*QUIET, "algo=dqn", "steps=600")["folder"]
    with opened("algo=dqn", f"init={folder}", "seed=5") as run:
        assert run.learners[0].target.last.weight.equal(rlcli.load(folder)._policies[0].network.last.weight)


def test_a_dataset_that_is_missing_empty_or_for_other_spaces_is_refused():
    dataset, pole = record(train()["folder"]), gymnasium.make("CartPole-v1")
    minari.create_dataset_from_buffers(
        "empty-v0", [], observation_space=pole.observation_space, action_space=pole.action_space
    )
    for words, message in {
        "algo.dataset=demo/show-v0": "is not at .*Did you mean demo/shown-v0",
        "algo.dataset=../../x": "not a Minari id",
        "algo.dataset=empty-v0": "is empty",
        "algo.gamma=1": "algo.dataset",
        f"{dataset} env=acrobot": r"made for Box.*\(4,\).*Discrete\(2\), but this env has Box.*\(6,\).*Discrete\(3\)",
    }.items():
        with pytest.raises(UsageError, match=message):
            rlcli.train(*QUIET, "algo=bc", *words.split())
    assert len(list(Path("runs").iterdir())) == 1


@pytest.mark.slow
@pytest.mark.parametrize("env", ["cartpole", "pendulum"])
def test_imitation_reaches_nine_tenths_of_the_teachers_gain(env):
    def run(*words):
        return rlcli.train(f"env={env}", "tracking.mlflow=false", "eval.every=0", "eval.episodes=50", *words)

    floor, teacher = run("algo=random")["return_mean"], run("algo=ppo")
    dataset = record(teacher["folder"], "episodes=20", "seed=1")
    scores = [run(f"algo={algo}", dataset)["return_mean"] for algo in ("bc", "gail")]
    print(f"{env}: random {floor:.1f}, teacher {teacher['return_mean']:.1f}, bc and gail {scores}")
    assert np.min(scores) - floor >= 0.9 * (teacher["return_mean"] - floor)
