"""An imported agent acts as Stable-Baselines3's does, and can be trained further."""

import shlex
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from helpers import cli, write
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from torch import nn
from zoo.sb3_agents import Masked, Spaces, differences, imported, largest_difference, made, rewrite, samples, words_for

import rlcli
from rlcli.envs.wrappers.stack import Stack, layers_of
from rlcli.run.agent import StoredAgent

pytestmark = pytest.mark.filterwarnings("ignore")
slow = pytest.mark.slow
SHORT = "tracking.mlflow=false", "log.progress=false", "engine=eager", "eval.every=0", "eval.episodes=1", "steps=16"


def does_of(algo):
    return "discrete" if "DQN" in algo else "box"


def train_further(result, *words, out="further"):
    """Runs the printed command, whose run must have the imported agent's env and network."""
    rlcli.train(*shlex.split(result.train_command)[2:], *SHORT, f"out={out}", *words)
    further, agent = rlcli.load(out).config, result.agent.config
    assert (further["env"], further["net"], further["algo"]) == (agent["env"], agent["net"], agent["algo"])


@pytest.mark.parametrize(("algo", "policy"), [("DQN", "CnnPolicy"), ("SAC", "CnnPolicy"), ("TD3", "MlpPolicy")])
def test_an_agent_acts_alike(algo, policy):
    sees = "vector" if policy == "MlpPolicy" else "image"
    env = Spaces(sees, does_of(algo))
    small = {"net_arch": [12], "features_extractor_kwargs": {"features_dim": 16}} if sees == "image" else {}
    model = made(algo, env, policy, **small)
    result = imported(*words_for(sees, does_of(algo)))
    assert result.agent.config["algo"]["name"] == algo.lower()
    assert largest_difference(model, samples(env.observation_space, 1000 if sees == "vector" else 50)) < 1e-5


@slow
@pytest.mark.parametrize("policy", ["MlpPolicy", "CnnPolicy"])
@pytest.mark.parametrize("algo", ["PPO", "A2C", "DQN", "SAC", "TD3", "TQC", "DDPG", "QRDQN", "TRPO"])
def test_each_trained_algorithm_acts_alike_on_1000_observations_and_trains_further(algo, policy):
    """With -s it prints the figures in the manual."""
    sees = "vector" if policy == "MlpPolicy" else "image"
    env = Spaces(sees, does_of(algo))
    model = made(algo, env, policy, steps=16)
    result = imported(*words_for(sees, does_of(algo)))
    actions, behind = differences(model, samples(env.observation_space))
    print(f"\n{algo} {policy}: actions {actions:.1e}, behind them {behind:.1e}")
    assert max(actions, behind) < 1e-5
    train_further(result)


NORMALIZED = {"normalize_images": False}
CASES = [
    ("PPO", "Mlp", "discrete", "multi_binary", {"net_arch": {"pi": [5], "vf": [7, 3]}, "activation_fn": nn.ELU}),
    ("A2C", "Mlp", "multi_discrete", "multi_discrete", {"net_arch": [], "activation_fn": nn.GELU}),
    ("PPO", "Mlp", "small_image", "box", {"use_sde": True, "full_std": False, "use_expln": True}),
    ("TQC", "Mlp", "multi_binary", "box", {"use_sde": True, "net_arch": {"pi": [6], "qf": [9]}, "n_critics": 3}),
    ("PPO", "MultiInput", "dict", "discrete", {"share_features_extractor": False, "activation_fn": nn.SiLU}),
    ("QRDQN", "Mlp", "bytes", "discrete", {"n_quantiles": 3, "activation_fn": nn.Tanh}),
]
MORE_CASES = [
    ("SAC", "MultiInput", "dict", "box", {"share_features_extractor": True, "activation_fn": nn.LeakyReLU}),
    ("DQN", "MultiInput", "dict", "discrete", {}),
    ("TD3", "MultiInput", "boxes", "box", {"activation_fn": nn.Tanh}),
    ("SAC", "Mlp", "vector", "box", {"net_arch": []}),
    ("PPO", "Mlp", "table", "box", {}),
    ("PPO", "Mlp", "small_image", "discrete", NORMALIZED),
    ("A2C", "Cnn", "channels_first", "multi_binary", {"share_features_extractor": False}),
    ("PPO", "Cnn", "float_image", "box", NORMALIZED),
    ("DQN", "Cnn", "grid", "discrete", NORMALIZED),
]


@pytest.mark.parametrize(
    ("algo", "policy", "sees", "does", "options"), [*CASES, *(pytest.param(*case, marks=slow) for case in MORE_CASES)]
)
def test_spaces_and_options_are_carried_over(algo, policy, sees, does, options):
    env = Spaces(sees, does)
    model = made(algo, env, f"{policy}Policy", **options)
    # The entries of the env's Dict come in another order than the agent's.
    imported(*words_for("sorted_dict" if sees == "dict" else sees, does))
    assert largest_difference(model, samples(env.observation_space, 100)) < 1e-5


@pytest.mark.parametrize(
    ("algo", "policy", "sees", "options"),
    [
        pytest.param("SAC", "Mlp", "vector", {}, marks=slow),
        ("PPO", "Mlp", "vector", {"clip_obs": 0.7, "epsilon": 0.1}),
        ("PPO", "MultiInput", "dict", {"norm_obs_keys": ["z"], "clip_obs": np.inf}),
        pytest.param("A2C", "MultiInput", "boxes", {"norm_obs_keys": ["m", "far"]}, marks=slow),
        pytest.param("PPO", "Mlp", "small_image", {}, marks=slow),
        pytest.param("PPO", "Cnn", "grid", {"clip_obs": 2.0}, marks=slow),
        pytest.param("TD3", "Mlp", "vector", {"norm_obs": False}, marks=slow),
    ],
)
def test_a_normaliser_is_carried_over_and_outlasts_further_training(algo, policy, sees, options):
    env = VecNormalize(DummyVecEnv([lambda: Spaces(sees)]), **options)
    model = made(algo, env, f"{policy}Policy", steps=8, net_arch=[8], **(NORMALIZED if policy == "Cnn" else {}))
    env.save("statistics.pkl")
    result = imported(*words_for(sees), "vecnormalize=statistics.pkl", trust=True)
    observations = samples(Spaces(sees).observation_space, 100)
    assert largest_difference(model, observations, env.normalize_obs) < 1e-5
    if sees == "vector" or algo == "A2C":
        train_further(result)
    if "epsilon" in options:
        before, after = (
            StoredAgent.at(ref).weights()["0.readers.parts.0.moments.variance"] for ref in ("ref", "further")
        )
        assert np.array_equal(before, after)


def test_a_recurrent_agent_remembers_alike():
    model = made("RecurrentPPO", Spaces(), "MlpLstmPolicy", lstm_hidden_size=6)
    imported(*words_for())
    agent, state = rlcli.load("ref"), None
    for observation in samples(model.observation_space, 20):
        action, state = model.predict(observation, state, deterministic=True)
        assert np.allclose(agent.act(observation), action, rtol=0, atol=1e-5)


@slow
def test_a_maskable_agent_obeys_masks_and_no_other_does():
    env = Masked(does="discrete")
    model, observations = made("MaskablePPO", env), samples(env.observation_space, 100)
    imported(*words_for(does="discrete", kind="Masked"))
    masks = np.tile(env.action_masks(), (100, 1))
    actions = rlcli.load("ref").act_batch(observations, [{"action_mask": mask} for mask in masks])
    assert actions == model.predict(np.stack(observations), action_masks=masks, deterministic=True)[0].tolist()
    made("PPO", env)
    assert not imported(*words_for(does="discrete", kind="Masked"), "out=plain").agent.policies[0].spec.masked


def assert_plays_alike(model, their_env, steps=12):
    """From one seed, each side on its own env with its own wrappers."""
    agent = StoredAgent.at("ref")
    stack = Stack(agent.run_config.evaluation_env(), training=False)
    their_env.seed(3)
    theirs, (ours, _) = their_env.reset(), stack.env.reset(seed=3)
    for _ in range(steps):
        action, _ = model.predict(theirs, deterministic=True)
        assert np.allclose(agent.act(ours, deterministic=True), action[0], rtol=0, atol=1e-5)
        theirs, ours = their_env.step(action)[0], stack.env.step(action[0])[0]
    stack.close()


@pytest.mark.parametrize("normalises_first", [True, pytest.param(False, marks=slow)])
def test_stacked_frames_are_padded_alike_on_either_side_of_the_normaliser(normalises_first):
    env = DummyVecEnv([lambda: gymnasium.make("Pendulum-v1")])
    env = VecFrameStack(VecNormalize(env), 3) if normalises_first else VecNormalize(VecFrameStack(env, 3))
    model = made("PPO", env, steps=8)
    normalizer = model.get_vec_normalize_env()
    normalizer.save("vecnormalize.pkl")
    normalizer.training = False
    result = imported("env=Pendulum-v1", "env.wrappers.frame_stack.n=3", trust=True)
    assert_plays_alike(model, env)
    train_further(result)


@slow
@pytest.mark.parametrize(("sees", "policy"), [("image", "Cnn"), ("channels_first", "Cnn"), ("boxes", "MultiInput")])
def test_images_and_dicts_are_stacked_alike(sees, policy):
    env = VecFrameStack(DummyVecEnv([lambda: Spaces(sees)]), 2)
    model = made("PPO", env, f"{policy}Policy")
    result = imported(*words_for(sees), "env.wrappers.frame_stack.n=2")
    assert_plays_alike(model, env, steps=5)
    train_further(result)


@slow
def test_an_atari_agent_sees_the_same_pixels():
    import ale_py

    gymnasium.register_envs(ale_py)
    env = VecFrameStack(make_atari_env("BreakoutNoFrameskip-v4", wrapper_kwargs={"noop_max": 0}), 4)
    made("DQN", env, "CnnPolicy")
    result = imported("env=BreakoutNoFrameskip-v4")
    assert "AtariWrapper" in result.notes[0]
    config = result.agent.run_config.evaluation_env()
    wrappers = {name: entry for name, entry in config.wrappers.items() if name not in ("noop_reset", "sticky_actions")}
    stack = Stack(config.model_copy(update={"wrappers": wrappers}), training=False)
    theirs, (ours, _) = env.reset(), stack.env.reset(seed=0)
    for action in [2, 3, 3, 0, 2] * 3:
        assert np.array_equal(theirs[0], ours)
        theirs, ours = env.step([action])[0], stack.env.step(action)[0]
    train_further(result, "eval.max_steps=20")
    train_further(imported("env=breakout_atari", "env.workers=0", "out=own"), "eval.max_steps=20", out="further_own")

    wrapper = "stable_baselines3.common.atari_wrappers.AtariWrapper"
    write("config.yml", f"{{policy: CnnPolicy, n_timesteps: 9, env_wrapper: [{wrapper}], frame_stack: 4}}")
    write("args.yml", "{algo: dqn, env: BreakoutNoFrameskip-v4}")
    by_id, by_file = imported("out=by_id"), imported("env=breakout_atari", "env.workers=0", "out=by_file")
    stacks = [layers_of(each.agent.run_config.env.wrappers, True) for each in (result, by_id, by_file)]
    assert len({tuple(layer.name for layer in stack) for stack in stacks}) == 1
    train_further(by_file, "eval.max_steps=20", out="further_by_file")


def test_the_layout_of_early_versions_is_read():
    """They had Gym's spaces, and layers that the actor and the critic shared."""
    env = Spaces()
    model = made("PPO", env, net_arch=[5, 4])
    layers = model.policy.mlp_extractor
    layers.value_net[0] = layers.policy_net[0]
    model.save("agent.zip")

    def with_a_shared_layer(weights):
        kept = {name: part for name, part in weights.items() if "extractor.value_net.0" not in name}
        return {name.replace("policy_net.0", "shared_net.0").replace("net.2", "net.0"): kept[name] for name in kept}

    rewrite(lambda text: text.replace("gymnasium.", "gym.").replace('"_shape"', '"shape"'), with_a_shared_layer)
    imported(*words_for())
    assert largest_difference(model, samples(env.observation_space, 100)) < 1e-5


@slow
def test_an_agent_of_rl_zoo_is_imported_without_stable_baselines3_and_every_command_takes_it():
    options = "-n", "64", "-params", "n_envs:2", "n_steps:16", "batch_size:16", "frame_stack:2", "normalize:True"
    train = sys.executable, "-m", "rl_zoo3.train", "--algo", "ppo", "--env", "Pendulum-v1", "--env-kwargs", "g:5.0"
    subprocess.run([*train, *options], check=True, capture_output=True)
    folder = Path("logs/ppo/Pendulum-v1_1")
    blocked = "import sys; sys.modules.update(stable_baselines3=None, sb3_contrib=None, rl_zoo3=None, gym=None)"
    command = sys.executable, "-c", f"{blocked}; from rlcli.cli.main import main; main()", "import", f"file={folder}"
    output = subprocess.run([*command, "out=ref", "--trust"], check=True, capture_output=True, text=True).stdout

    env = DummyVecEnv([lambda: gymnasium.make("Pendulum-v1", g=5.0)])
    env = VecNormalize.load(folder / "Pendulum-v1/vecnormalize.pkl", env)
    env.training = False
    assert_plays_alike(PPO.load(folder / "Pendulum-v1.zip"), VecFrameStack(env, 2), steps=100)
    score, further = (shlex.split(line)[1:] for line in output.splitlines() if line.startswith("  rlcli "))
    cli(*score, "episodes=1")
    cli(*further, *SHORT)
    cli("export", "run=ref", "out=agent.onnx")
    cli("enjoy", "run=ref", "episodes=1", "eval.max_steps=5", "video=agent.gif")
