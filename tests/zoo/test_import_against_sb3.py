"""An imported preset, beside what Stable-Baselines3 and RL Zoo make of the same entry."""

import contextlib
import inspect

import gymnasium
import pytest
from helpers import compose, opened
from rl_zoo3.exp_manager import ExperimentManager
from rl_zoo3.utils import ALGOS
from stable_baselines3 import HerReplayBuffer
from stable_baselines3.common.atari_wrappers import AtariWrapper
from stable_baselines3.common.vec_env import VecNormalize
from zoo.importing import HYPERPARAMS, SHORT, import_theirs, imported, report_of

from rlcli.zoo.rl_zoo import defaults

pytestmark = pytest.mark.filterwarnings("ignore")

# RL Zoo's command sets these, or they bear only on what is logged.
NOT_HYPERPARAMETERS = {"policy_kwargs", "stats_window_size", "tensorboard_log", "verbose", "seed", "device"}


def defaults_of(function):
    parameters = inspect.signature(function).parameters.values()
    found = {part.name: part.default for part in parameters if part.default is not part.empty and part.name[0] != "_"}
    return {name: getattr(value, "__name__", value) for name, value in found.items() if name not in NOT_HYPERPARAMETERS}


@pytest.mark.parametrize("algo", defaults.ARGUMENTS)
def test_the_defaults_are_those_of_the_signatures(algo):
    assert defaults.ARGUMENTS[algo] == defaults_of(ALGOS[algo])
    policy = defaults_of(ALGOS[algo].policy_aliases["MlpLstmPolicy" if algo == "ppo_lstm" else "MlpPolicy"])
    if "features_extractor_class" in policy:
        # It follows from the kind of policy.
        policy["features_extractor_class"] = None
    if algo == "ddpg":
        # DDPG passes this to TD3's policy.
        policy["n_critics"] = 1
    assert defaults.POLICY_ARGUMENTS[algo] == policy


def test_the_wrappers_defaults_are_those_of_the_signatures():
    assert defaults_of(AtariWrapper) == defaults.ATARI_WRAPPER
    assert defaults_of(VecNormalize) == defaults.VEC_NORMALIZE
    assert defaults.HER_REPLAY.items() <= defaults_of(HerReplayBuffer).items()


@pytest.mark.parametrize("algo", defaults.ARGUMENTS)
def test_no_default_of_rlcli_reaches_an_imported_preset(algo):
    env = "CartPole-v1" if algo in defaults.Q_LEARNING else "Pendulum-v1"
    entry = SHORT | {"policy": "MlpLstmPolicy" if algo == "ppo_lstm" else "MlpPolicy"}
    assert imported(algo, {env: entry}) == {env: ("exact", "")}
    ours = compose(f"algo={algo}", f"env={env}")["algo"]
    theirs = defaults_of(ALGOS[algo])
    different = {key: ours[key] for key in ours.keys() & theirs.keys() if ours[key] != theirs[key]}
    # These stand for Stable-Baselines3's None: no clipping, and every perturbation.
    assert different == {"qrdqn": {"max_grad_norm": 1e9}, "ars": {"n_top": 8}}.get(algo, {})


@contextlib.contextmanager
def their_model(algo, env, file, **hyperparameters):
    manager = ExperimentManager(
        None, algo, env, "logs", config=str(file), hyperparams=hyperparameters, eval_freq=0, verbose=0, device="cpu"
    )
    manager._save_config = lambda _: None
    model, _ = manager.setup_experiment()
    with contextlib.closing(model.env):
        yield model


def assert_same_size(algo, env, file):
    """The two have as many weights to learn."""
    small = {"buffer_size": 5000} if "buffer_size" in defaults.ARGUMENTS[algo] else {}
    with their_model(algo, env, file, n_envs=1, **small) as model:
        # rlcli's LSTM has one bias vector.
        left_out = "target", "bias_hh"
        weights = [part for name, part in model.policy.named_parameters() if not any(x in name for x in left_out)]
    words = [f"algo.{key}={value}" for key, value in small.items()]
    with opened(f"algo={algo}", f"env={env}", "zoo=auto", "env.workers=0", *words) as run:
        # The temperature is no part of their policy, and gSDE replaces the head's own deviation.
        left_out = ["target", "log_temperature", *(["head.log_std"] if model.use_sde else [])]
        ours = [part for name, part in run.learners[0].named_parameters() if not any(x in name for x in left_out)]
        assert sum(part.numel() for part in ours) == sum(part.numel() for part in weights), (algo, env)


@pytest.mark.parametrize(
    ("algo", "env"), [("ppo", "Hopper-v4"), ("dqn", "CartPole-v1"), ("td3", "Pendulum-v1"), ("ars", "Pendulum-v1")]
)
def test_an_imported_preset_has_the_same_network(algo, env):
    import_theirs(algo, env)
    assert_same_size(algo, env, f"{algo}.yml")


@pytest.mark.slow
@pytest.mark.parametrize("algo", defaults.ARGUMENTS)
def test_every_exact_preset_has_the_same_network(algo):
    file = HYPERPARAMS / f"{algo}.yml"
    games = ["BreakoutNoFrameskip-v4"] if "\natari:" in f"\n{file.read_text()}" else []
    report = report_of(file, envs=games)
    # RL Zoo can't make `atari`, nor a few ids of its own that are out of date.
    exact = [env for env, (outcome, _) in report.items() if outcome == "exact" and env in gymnasium.registry]
    assert exact
    for env in exact:
        assert_same_size(algo, env, file)
