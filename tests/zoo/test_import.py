import importlib.util
import re
from pathlib import Path

import pytest
from helpers import QUIET, cli, compose, opened, write

from rlcli.zoo.rl_zoo.importer import import_file

HYPERPARAMS = Path(importlib.util.find_spec("rl_zoo3").origin).with_name("hyperparams")
CORE = re.compile(
    r"atari$|(CartPole|Acrobot|MountainCar|Pendulum|LunarLander|BipedalWalker|CarRacing)\w*-v"
    r"|(HalfCheetah|Ant|Hopper|Walker2d|Humanoid(Standup)?|Swimmer|Reacher|Inverted(Double)?Pendulum)-v"
)


def imported(algo, file=None, envs=(), overwrite=False):
    report = import_file(file or HYPERPARAMS / f"{algo}.yml", algo, Path("zoo"), envs, overwrite)
    return {name: (outcome, notes) for name, outcome, notes in report}


def test_every_file_imports_and_the_core_entries_are_exact():
    report = [
        (name, *rest)
        for file in sorted(HYPERPARAMS.glob("*.yml"))
        for name, rest in imported(file.stem, overwrite=True).items()
    ]
    core = [outcome for name, outcome, _ in report if CORE.match(name)]
    print(
        f"{core.count('exact')} of {len(core)} core entries are exact",
        *(line for line in report if line[1] != "exact"),
        sep="\n",
    )
    assert core.count("exact") >= 0.9 * len(core) > 100
    assert all(notes for _, outcome, notes in report if outcome != "exact")


@pytest.mark.parametrize(
    ("algo", "env", "reference", "arguments"),
    [
        ("ppo", "Hopper-v4", "stable_baselines3.PPO", {"net_arch": [256, 256]}),
        ("dqn", "CartPole-v1", "stable_baselines3.DQN", {"net_arch": [256, 256]}),
        ("td3", "Pendulum-v1", "stable_baselines3.TD3", {}),
        ("ars", "Pendulum-v1", "sb3_contrib.ARS", {"net_arch": [16]}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_an_imported_preset_has_the_same_network(algo, env, reference, arguments):
    module, name = reference.split(".")
    theirs = getattr(importlib.import_module(module), name)("MlpPolicy", env, policy_kwargs=arguments).policy
    imported(algo)
    with opened(f"algo={algo}", f"env={env}", "zoo=auto", "env.workers=0") as run:
        assert sum(p.numel() for p in run.learners[0].parameters()) == sum(p.numel() for p in theirs.parameters())


@pytest.mark.parametrize(
    ("algo", "words"),
    [
        ("ppo_lstm", "env=CartPoleNoVel-v1"),
        ("a2c", "env=BreakoutNoFrameskip-v4 env.n_envs=2"),
        ("a2c", "env=atari env.n_envs=2 env.workers=0"),
        ("sac", "env=MountainCarContinuous-v0"),
        ("trpo", "env=Pendulum-v1 algo.n_steps=32"),
    ],
)
def test_imported_presets_train(algo, words):
    import rlcli

    imported(algo, envs=["BreakoutNoFrameskip-v4"])
    short = "zoo=auto", "steps=32", "eval.max_steps=3", "eval.episodes=1"
    assert rlcli.train(*QUIET, f"algo={algo}", *words.split(), *short)["steps"] >= 32


def test_no_code_runs_no_key_is_dropped_and_nothing_is_overwritten():
    write(
        "ppo.yml",
        """
Good-v0: &shared {n_timesteps: !!float 1e4, policy: MlpPolicy, learning_rate: lin_3e-4,
  normalize: "dict(norm_reward=False)"}
Odd-v0: {<<: *shared, colour: red}
Code-v0: {<<: *shared, policy_kwargs: "dict(net_arch=open('ran', 'w'))"}
Bad-v0: {<<: *shared, gamma: 7}
""",
    )
    output = cli("zoo", "import", "file=ppo.yml", "algo=ppo", "out=zoo")
    assert "1 exact, 1 approximate, 2 refused" in output
    assert all(text in output for text in ("colour=red has no counterpart", "not a plain value", "algo.gamma=7"))
    assert not Path("ran").exists()
    algo = compose("env=Good-v0")["algo"]
    assert [algo[key] for key in ("learning_rate", "standardize_obs", "standardize_reward", "n_steps")] == [
        "linear(3e-4, 0)",
        True,
        False,
        2048,
    ]
    write("zoo/ppo/Good-v0.yaml", "seed: 3")
    assert imported("ppo", Path("ppo.yml"))["Good-v0"][0] == "skipped"
    assert compose("env=Good-v0")["seed"] == 3
    write("other.yml", "seed: 1")
    assert "not one of RL Zoo's" in cli("zoo", "import", "file=other.yml", "algo=ppo", code=2)
