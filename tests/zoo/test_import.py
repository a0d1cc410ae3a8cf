import os
import re
from pathlib import Path

import pytest
from helpers import QUIET, cli, compose, everything_in, opened, write
from zoo.importing import HYPERPARAMS, SHORT, import_theirs, imported, report_of, their_entries

import rlcli
from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.config.reading import read_yaml

CORE = re.compile(
    r"atari$|(CartPole|Acrobot|MountainCar|Pendulum|LunarLander|BipedalWalker|CarRacing)\w*-v"
    r"|(HalfCheetah|Ant|Hopper|Walker2d|Humanoid|Swimmer)-v|MiniGrid"
)
MINE = """
import gymnasium
gymnasium.register("Mine-v0", "gymnasium.envs.classic_control:CartPoleEnv")
"""


@pytest.mark.slow
def test_every_file_imports_and_the_core_entries_are_exact():
    report = [(name, *rest) for file in HYPERPARAMS.glob("*.yml") for name, rest in report_of(file).items()]
    core = [outcome for name, outcome, _ in report if CORE.match(name)]
    assert core.count("exact") >= 0.9 * len(core) > 100, [line for line in report if line[1] != "exact"]
    assert all(notes for _, outcome, notes in report if outcome != "exact")


def test_a_whole_file_imports_with_trpos_constant_bound():
    report = report_of(HYPERPARAMS / "trpo.yml")
    assert {outcome for name, (outcome, _) in report.items() if CORE.match(name)} == {"exact"}
    for name, entry in their_entries("trpo").items():
        assert read_yaml(Path(f"zoo/trpo/{name}.yaml"))["algo"]["target_kl"] == entry.get("target_kl", 0.01)


@pytest.mark.parametrize(
    ("algo", "entry", "words"),
    [
        ("ppo_lstm", "CartPoleNoVel-v1", "env=CartPoleNoVel-v1"),
        ("a2c", "atari", "env=atari env.n_envs=2 env.workers=0"),
        ("sac", "MountainCarContinuous-v0", "env=MountainCarContinuous-v0"),
        ("trpo", "Pendulum-v1", "env=Pendulum-v1 algo.n_steps=32"),
    ],
)
def test_imported_presets_train(algo, entry, words):
    assert import_theirs(algo, entry)[entry][0] == "exact"
    short = "zoo=auto", "steps=32", "eval.max_steps=3", "eval.episodes=1"
    assert rlcli.train(*QUIET, f"algo={algo}", *words.split(), *short)["steps"] >= 32


def test_no_code_runs_no_key_is_dropped_and_nothing_is_overwritten():
    write(
        "ppo.yml",
        """
CartPole-v1: &shared {n_timesteps: !!float 1e4, policy: MlpPolicy, learning_rate: lin_3e-4,
  normalize: "dict(norm_reward=False)"}
Absent-v0: *shared
Odd-v0: {<<: *shared, colour: red}
Code-v0: {<<: *shared, policy_kwargs: "dict(net_arch=open('ran', 'w'))"}
Bad-v0: {<<: *shared, gamma: 7}
""",
    )
    output = cli("zoo", "import", "file=ppo.yml", "algo=ppo", "out=zoo")
    assert "1 exact, 1 unchecked, 1 approximate, 2 refused" in output
    assert all(text in output for text in ("colour=red has no counterpart", "not a plain value", "algo.gamma=7"))
    assert not Path("ran").exists()
    algo = compose("env=CartPole-v1")["algo"]
    keys = "learning_rate", "standardize_obs", "standardize_reward", "n_steps"
    assert [algo[key] for key in keys] == ["linear(3e-4, 0)", True, False, 2048]
    write("zoo/ppo/CartPole-v1.yaml", "seed: 3")
    assert report_of("ppo.yml", overwrite=False)["CartPole-v1"][0] == "skipped"
    assert compose("env=CartPole-v1")["seed"] == 3


def test_other_files_are_refused():
    write("other.yml", "seed: 1")
    write("ppo.py", "open('ran', 'w')")
    write("mine.yml", "CartPole-v1: {policy: MlpPolicy}")
    for file, problem in {"other.yml": "not one of RL Zoo's", "ppo.py": "never run", "mine.yml": "algo=NAME"}.items():
        with pytest.raises(UsageError, match=problem):
            report_of(file)


def test_a_file_gets_no_name_of_code_and_no_reference_into_a_preset():
    clip = "gymnasium.wrappers.ClipAction"
    smuggled = [
        {"env_wrapper": [{clip: {"_target_": "mine.Wrapper"}}]},
        {"env_wrapper": [{clip: {"type": "reward_lambda"}}]},
        {"env_wrapper": [{clip: {"function": "mine.function"}}]},
        {"env_wrapper": "mine.Wrapper"},
        {"env_wrapper": "gymnasium.wrappers.mine.importlib"},
        {"env_wrapper": [{"gymnasium.wrappers.RecordVideo": {"video_folder": "made"}}]},
        {"env_kwargs": {"g": {"_target_": "mine.Wrapper"}}},
        {"env_kwargs": {"g": ["mine:function"]}},
        {"env_kwargs": {"g": "${oc.env:HOME}"}},
        {"env_kwargs": {"g": "<from the environment: HOME>"}},
        {"env_kwargs": {"g": b"${oc.env:HOME}"}},
        {"gamma": "${seed}"},
        {"policy": "mine.Policy"},
        {"policy_kwargs": r"dict(net_arch=['\x24{seed}'])"},
    ]
    write("mine.py", "open('ran', 'w')")
    # Most of these envs aren't installed, so it isn't their failure that refuses the entries.
    entries = {f"Absent{index}-v0": SHORT | keys for index, keys in enumerate(smuggled)}
    report = imported("ppo", entries | {"Pendulum-v1": SHORT | smuggled[0]})
    assert {name: notes for name, (outcome, notes) in report.items() if outcome != "refused"} == {}
    assert "_target_" in report["Pendulum-v1"][1]
    assert not Path("zoo").exists()

    left_out = SHORT | {"callback": "mine.Callback", "inner": "mine.Algorithm", "line\nseed: 7": 1}
    report = imported("ppo", {"mine:Env": SHORT, "CartPole-v1": left_out})
    assert [outcome for outcome, _ in report.values()] == ["unchecked", "approximate"]
    config = compose("env=CartPole-v1")
    assert "mine" not in str(config)
    assert config["seed"] == 0
    assert not Path("ran").exists()


def test_an_entry_is_checked_on_the_users_own_env():
    import gymnasium

    write("mine.py", MINE)
    entries = {"Mine-v0": SHORT | {"n_timesteps": 256, "gamma": 0.5}}
    assert imported("ppo", entries)["Mine-v0"][0] == "unchecked"
    trust.choose("mine:Mine-v0")
    try:
        assert imported("ppo", entries, envs=["mine:Mine-v0"]) == {"Mine-v0": ("exact", "")}
    finally:
        gymnasium.registry.pop("Mine-v0", None)
    config = compose("env=mine:Mine-v0", "zoo=ppo/Mine-v0")
    assert (config["steps"], config["algo"]["gamma"], config["env"]["id"]) == (256, 0.5, "mine:Mine-v0")


def test_forms_from_earlier_versions_are_usable():
    resize = {"gymnasium.wrappers.resize_observation.ResizeObservation": {"shape": 48}}
    grey = {"gym.wrappers.gray_scale_observation.GrayScaleObservation": {"keep_dim": True}}
    entries = {
        "CartPole-v1": SHORT | {"policy_kwargs": "dict(net_arch=[dict(pi=[32, 32], vf=[48, 48])])"},
        "CarRacing-v3": SHORT | {"policy": "CnnPolicy", "env_wrapper": [resize, grey]},
    }
    assert set(imported("ppo", entries).values()) == {("exact", "")}
    net = compose("env=CartPole-v1")["net"]
    assert (net["hidden"], net["critic_hidden"]) == ([32, 32], [48, 48])
    with opened("env=CarRacing-v3", "zoo=auto") as run:
        assert run.learners[0].policy.spec.leaves["obs"].shape == (48, 48, 1)


def test_a_preset_whose_run_cannot_start_is_refused():
    entries = {
        "Pendulum-v1": SHORT,
        "CartPole-v1": SHORT | {"env_kwargs": {"gravty": 1}},
        "Acrobot-v1": SHORT | {"policy": "CnnPolicy"},
        "MountainCar-v0": SHORT | {"env_wrapper": "gymnasium.wrappers.TransformReward"},
        "CliffWalking-v1": SHORT | {"env_wrapper": "gymnasium.wrappers.JaxToNumpy"},
    }
    report = imported("dqn", entries)
    assert {outcome for outcome, _ in report.values()} == {"refused"}
    assert "discrete actions" in report["Pendulum-v1"][1]
    assert "gravty" in report["CartPole-v1"][1]


def test_what_rlcli_does_of_its_own_accord_is_a_difference():
    entries = {
        "Taxi-v4": SHORT,
        "ALE/Breakout-v5": SHORT | {"env_kwargs": {"obs_type": "ram"}},
        "CartPole-v1": SHORT | {"normalize": True, "frame_stack": 2},
    }
    report = imported("ppo", entries) | imported("ars", {"CliffWalking-v1": SHORT})
    named = "action masks", "divided by 255", "after they are stacked", "cut at 2000"
    for (outcome, notes), difference in zip(report.values(), named, strict=True):
        assert (outcome, difference in notes) == ("approximate", True), notes


def test_no_episode_is_cut_before_the_envs_own_limit():
    entry = SHORT | {"env_kwargs": {"max_episode_steps": 20_000}}
    assert imported("ars", {"MountainCar-v0": entry}) == {"MountainCar-v0": ("exact", "")}
    config = compose("algo=ars", "env=MountainCar-v0")
    assert config["eval"]["max_steps"] == config["algo"]["max_episode_steps"] == 20_000


def test_a_credential_stays_out_of_the_preset_and_the_report(monkeypatch):
    entry = SHORT | {"env_kwargs": {"api_key": "hunter2hunter2"}, "wandb_token": "swordfish99"}
    monkeypatch.setattr(os, "environ", os.environ.copy())
    report = imported("ppo", {"Absent-v0": entry, "CartPole-v1": entry})
    assert "set RLCLI_ENV_KWARGS_API_KEY" in report["Absent-v0"][1]
    assert report["CartPole-v1"][0] == "refused"
    assert not re.search("hunter2|swordfish", str(report) + everything_in("zoo"))


SAVED = """!!python/object/apply:collections.OrderedDict
- - - gamma
    - 0.9
  - - n_timesteps
    - 1000.0
  - - policy
    - MlpPolicy
  - - policy_kwargs
    - activation_fn: !!python/name:torch.nn.modules.activation.ReLU ''
      net_arch: !!python/tuple [8, 8]
"""
SAVED_ARGUMENTS = """!!python/object/apply:collections.OrderedDict
- [[algo, a2c], [env, Pendulum-v1], [env_kwargs, {g: 5.0}], [n_timesteps, 300]]
"""


def test_the_config_saved_beside_an_agent():
    write("saved.yml", SAVED)
    assert report_of("saved.yml", "ppo")["saved"][0] == "unchecked"
    assert report_of("saved.yml", "ppo", envs=["CartPole-v1"]) == {"CartPole-v1": ("exact", "")}
    config = compose("env=CartPole-v1")
    assert (config["steps"], config["algo"]["gamma"]) == (1000, 0.9)
    assert (config["net"]["hidden"], config["net"]["activation"]) == ([8, 8], "relu")

    write("agent/config.yml", SAVED)
    write("agent/args.yml", SAVED_ARGUMENTS)
    assert report_of("agent/config.yml") == {"Pendulum-v1": ("exact", "")}
    config = compose("algo=a2c", "env=Pendulum-v1")
    assert (config["steps"], config["env"]["kwargs"]) == (300, {"g": 5.0})


def test_a_saved_config_runs_nothing():
    write("saved.yml", SAVED.replace("0.9", "!!python/object/apply:os.makedirs [made]"))
    with pytest.raises(UsageError, match=r"line 3.*os\.makedirs"):
        report_of("saved.yml", "ppo")
    assert not Path("made").exists()
