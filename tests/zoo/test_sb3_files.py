"""What `rlcli import` finds beside a zip, and what it refuses."""

import base64
import functools
import json
import pickle
import shlex
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
import yaml
from helpers import cli, compose, everything_in, write
from stable_baselines3 import SAC
from stable_baselines3.common.noise import NormalActionNoise, OrnsteinUhlenbeckActionNoise
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn
from zoo.sb3_agents import Spaces, imported, made, rewrite, words_for

import rlcli
from rlcli.zoo.sb3.spaces import saved_observations

pytestmark = pytest.mark.filterwarnings("ignore")


def refused(message, *words, trust=False):
    with pytest.raises(rlcli.UsageError, match=message):
        imported(*words, trust=trust)
    assert not list(Path().glob("*ref*"))


class MakesAFolder:
    def __reduce__(self):
        return Path.mkdir, (Path("made"),)


class Extractor(FlattenExtractor):
    pass


class OwnPolicy(ActorCriticPolicy):
    pass


@pytest.mark.parametrize(
    ("algo", "options", "message"),
    [
        ("PPO", {"features_extractor_class": Extractor}, r"custom features extractor \S*Extractor"),
        ("PPO", {"activation_fn": functools.partial(nn.LeakyReLU, 0.3)}, "custom activation functools.partial"),
        ("PPO", {"activation_fn": nn.Mish}, "no activation Mish"),
        ("PPO", {"policy": OwnPolicy}, r"policy class comes from \S*test_sb3_files"),
        ("A2C", {"use_sde": True, "squash_output": True}, "squash_output=True"),
        ("SAC", {"use_sde": True, "clip_mean": 1.0}, "clip_mean=1.0"),
        ("RecurrentPPO", {"policy": "MlpLstmPolicy", "n_lstm_layers": 2, "lstm_hidden_size": 2}, "n_lstm_layers=2"),
    ],
)
def test_what_rlcli_lacks_is_refused_by_name(algo, options, message):
    made(algo, Spaces(), net_arch=[2], **options)
    refused(message, *words_for())


def test_an_env_with_other_spaces_is_refused():
    made("TD3", Spaces(), net_arch=[2])
    refused(r"observation space is Box\(-3, 5, \(3,\), float32\), but the env's is Discrete", *words_for("discrete"))
    refused("lower bounds", *words_for(does="other_box"))
    refused("but the env gives Dict", *words_for("boxes"))
    refused("would change the agent's actions", *words_for(), "env.scale_actions=false")
    refused("Name the env")


@pytest.mark.parametrize(
    "text",
    [
        "{'b': Box([-1. -2.], [1. 2.], (2,), float32), 'a': Discrete(3)}",
        "OrderedDict([('b', Box([-1.\n -2.], [1. 2.], (2,), float32)), ('a', Discrete(3))])",
        "OrderedDict({'b': Box(-2.0, 2.0, (2,), float32), 'a': Discrete(3)})",
    ],
)
def test_a_dict_space_is_read_as_each_version_prints_it(text):
    leaves = saved_observations({":type:": "<class 'gym.spaces.dict.Dict'>", "spaces": text})
    assert [f"{name} {space}" for name, space in leaves.items()] == [
        "obs.b Box(-2, 2, (2,), float32)",
        "obs.a Discrete(3)",
    ]


def test_damaged_and_foreign_files_are_refused():
    refused("doesn't exist")
    made("PPO", Spaces(), net_arch=[2])
    whole = Path("agent.zip").read_bytes()
    for change, message in [
        ({"change_data": lambda text: text[:-9]}, "damaged"),
        ({"change_data": lambda text: text.replace('"observation_space"', '"other"')}, "missing.*observation_space"),
        ({"change_weights": lambda weights: weights | {"x": MakesAFolder()}}, "holds more than tensors"),
        ({"change_weights": lambda weights: weights | {"extra.weight": torch.ones(1)}}, "extra.weight"),
        ({"change_weights": lambda weights: weights | {"log_std": torch.full([2], torch.nan)}}, "NaN"),
    ]:
        write("agent.zip", whole)
        rewrite(**change)
        refused(message, *words_for())
    write("agent.zip", whole[: len(whole) // 2])
    refused("damaged, or not the zip of an agent")
    for members, message in [(["notes.txt"], "not a Stable-Baselines3 agent"), (["data", "parameters"], "TensorFlow")]:
        with zipfile.ZipFile("agent.zip", "w") as archive:
            for name in members:
                archive.writestr(name, "{}")
        refused(message)
    assert not Path("made").exists()


def test_the_pickles_in_the_zip_are_never_loaded_and_an_out_that_exists_is_kept():
    def with_other_pickles(text):
        data = json.loads(text)
        for value in data.values():
            if isinstance(value, dict) and ":serialized:" in value:
                value[":serialized:"] = base64.b64encode(pickle.dumps(MakesAFolder())).decode()
        return json.dumps(data)

    made("SAC", Spaces(), steps=4, net_arch=[2])
    rewrite(with_other_pickles)
    Path("ref").mkdir()
    imported(*words_for(), trust=True)
    assert not Path("made").exists()
    before = everything_in("ref")
    for out in ("ref", "agent.zip"):
        with pytest.raises(rlcli.UsageError, match="already exists"):
            imported(*words_for(), f"out={out}")
    assert everything_in("ref") == before


def normalised(algo, make_env=Spaces, **options):
    env = VecNormalize(DummyVecEnv([make_env]), **options)
    made(algo, env, steps=8, net_arch=[2])
    return env


def test_a_normaliser_is_never_left_out_in_silence():
    env = normalised("PPO")
    refused("was trained with VecNormalize", *words_for())
    env.save("my_norm.pkl")
    refused("These lie beside it: my_norm.pkl", *words_for())
    refused("add --trust", *words_for(), "vecnormalize=my_norm.pkl")
    write("vecnormalize.pkl", pickle.dumps(MakesAFolder()))
    refused("add --trust", *words_for())
    refused("not Stable-Baselines3's own VecNormalize", *words_for(), trust=True)
    write("vecnormalize.pkl", Path("my_norm.pkl").read_bytes()[:200])
    refused("damaged", *words_for(), trust=True)
    assert "vecnormalize=false leaves out" in imported(*words_for(), "vecnormalize=false").notes[0]


def test_an_off_policy_zip_shows_its_normaliser_only_sometimes():
    def in_float64():
        space = gymnasium.spaces.Box(-3, 5, (3,), np.float64)
        return gymnasium.wrappers.TransformObservation(Spaces(), np.float64, space)

    def far_from_zero():
        return gymnasium.wrappers.RescaleObservation(Spaces(), np.float32(100), np.float32(101))

    for make_env in (in_float64, far_from_zero):
        normalised("TD3", make_env)
        refused("was trained with VecNormalize", *words_for())
    made("TD3", Spaces(), steps=4, net_arch=[2])
    assert "doesn't show whether" in imported(*words_for()).notes[0]


def zoo_folder(folder="Pendulum-v1", env="Pendulum-v1", **entry):
    write(f"{folder}/config.yml", yaml.safe_dump({"n_timesteps": 99, "policy": "MlpPolicy"} | entry))
    write(f"{folder}/args.yml", yaml.safe_dump({"algo": "ppo", "env": env, "env_kwargs": {"g": 5.0}}))


@pytest.mark.parametrize(
    ("folder", "name"),
    [("Pendulum-v1", "vecnormalize.pkl"), pytest.param(".", "vec_normalize.pkl", marks=pytest.mark.slow)],
)
def test_a_zoo_folder_gives_the_env_and_the_normaliser(folder, name):
    env = normalised("PPO", lambda: gymnasium.make("Pendulum-v1"))
    zoo_folder(folder, normalize=True, gamma=0.9)
    refused("was trained with VecNormalize", trust=True)
    env.save(f"{folder}/{name}")
    result = imported("file=.", "env.wrappers.time_limit.steps=7", "out=a ref, 1.10", trust=True)
    for config in (result.agent.config, compose(*shlex.split(result.train_command)[2:])):
        assert (config["env"]["kwargs"], config["env"]["wrappers"]) == ({"g": 5.0}, {"time_limit": {"steps": 7}})
        assert (config["steps"], config["algo"]["gamma"], config["algo"]["standardize_obs"]) == (99, 0.9, True)
    assert config["init"] == "a ref, 1.10"


def test_a_zoo_folder_names_no_code_and_loses_no_wrapper():
    made("PPO", gymnasium.make("Pendulum-v1"), net_arch=[2])
    write("theirs.py", "import os; os.mkdir('made')")
    zoo_folder(env="theirs:Env-v0")
    refused("Name it with env=")
    zoo_folder(env_wrapper="theirs.Wrapper")
    refused("no counterpart of the wrapper theirs.Wrapper")
    zoo_folder(vec_env_wrapper="theirs.VecWrapper")
    refused("vec_env_wrapper theirs.VecWrapper has no counterpart")
    zoo_folder("Other-v0")
    refused("Several of RL Zoo's configs")
    assert imported("config=false", "env=pendulum").agent.config["env"]["kwargs"] == {}
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("noise", "kind"),
    [
        (NormalActionNoise, "normal"),
        pytest.param(OrnsteinUhlenbeckActionNoise, "ornstein-uhlenbeck", marks=pytest.mark.slow),
    ],
)
def test_further_training_takes_the_zips_hyperparameters(noise, kind):
    arguments = {"train_freq": 3, "gradient_steps": 2, "batch_size": 4, "learning_starts": 6, "tau": 0.5}
    model = SAC(
        "MlpPolicy",
        DummyVecEnv([Spaces] * 2),
        LinearSchedule(0.01, 0.0, 1.0),
        action_noise=noise(np.zeros(2), np.full(2, 0.25)),
        policy_kwargs={"net_arch": [2]},
        **arguments,
    )
    model.learn(60).save("agent.zip")
    result = imported(*words_for())
    expected = {"learning_rate": "linear(0.01, 0.0)", "noise_type": kind, "noise_std": 0.25} | arguments
    algo = result.agent.config["algo"]
    assert {key: algo[key] for key in expected} == expected
    assert algo["ent_coef_init"] == pytest.approx(model.log_ent_coef.exp().item())
    assert "The critics start anew" in result.training_notes[1]


@pytest.mark.slow
def test_the_users_own_env_needs_no_flag_later_and_its_credential_is_not_stored():
    made("PPO", gymnasium.make("CartPole-v1"))
    write("mine.py", "import gymnasium\ndef make(token): return gymnasium.make('CartPole-v1')")
    cli("import", "file=agent", "env=mine:make", "env.kwargs.token=hunter2hunter2", "out=ref")
    assert "hunter2" not in everything_in("ref")
    assert "--trust" not in cli("eval", "run=ref", "episodes=1", "env.kwargs.token=hunter2hunter2")
