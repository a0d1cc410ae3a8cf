"""RL Baselines3 Zoo and SBX, in a venv of their own so that their pins don't touch rlcli's. RLCLI_PEERS says where."""

import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from measure import RLCLI, run

from rlcli.base.files import cache_folder

# RL Zoo's own command, timing the whole of `learn()`: its logged rate leaves out the last update.
_TIMED = """
import os, time
from rl_zoo3 import exp_manager, train
from stable_baselines3.common.evaluation import evaluate_policy
learn = exp_manager.ExperimentManager.learn
def timed(manager, model):
    start = time.perf_counter()
    learn(manager, model)
    rate = model.num_timesteps / (time.perf_counter() - start)
    env = manager.create_envs(1, eval_env=True)
    if model.get_vec_normalize_env():
        env.obs_rms = model.get_vec_normalize_env().obs_rms
    print("OUTCOME", rate, evaluate_policy(model, env, int(os.environ.get("EPISODES", 10)))[0])
exp_manager.ExperimentManager.learn = timed
train.train()
"""
_SBX = """
import types, flax, sbx, rl_zoo3.exp_manager
rl_zoo3.ALGOS.update(ppo=sbx.PPO, dqn=sbx.DQN, sac=sbx.SAC)
rl_zoo3.exp_manager.nn = types.SimpleNamespace(ReLU=flax.linen.relu)
"""
_PACKAGES = "rl_zoo3", "sbx-rl", "gymnasium[box2d,mujoco]", "ale-py", "opencv-python-headless", "imageio", "pandas"


def _home() -> Path:
    home = Path(os.environ.get("RLCLI_PEERS") or cache_folder() / "peers")
    if not list(home.glob("lib/*/site-packages/sbx")):
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        for packages in ([f"torch=={metadata.version('torch').split('+')[0]}"], _PACKAGES):
            subprocess.run([home / "bin/python", "-m", "pip", "install", "-q", *packages], check=True)
    return home


def rl_zoo(*arguments: str, sbx: bool = False) -> list[str]:
    """The command that runs RL Zoo's `train` on one thread, with its own algorithms or SBX's."""
    options = "--num-threads", "1", "--device", "cpu", "--verbose", "0"
    return [str(_home() / "bin/python"), "-c", _SBX * sbx + _TIMED, *arguments, *options]


def outcome_in(output: str) -> tuple[float, float]:
    """Steps per second, and the final policy's return."""
    rate, score = output.rpartition("OUTCOME")[2].split()[:2]
    return float(rate), float(score)


def imported_preset(algo: str, env: str, folder: Path) -> list[str]:
    """The overrides that run RL Zoo's preset in rlcli."""
    file = metadata.distribution("rl_zoo3").locate_file(f"rl_zoo3/hyperparams/{algo}.yml")
    run([*RLCLI, "zoo", "import", f"file={file}", f"algo={algo}", f"envs=[{env}]", "out=imported"], folder)
    return [f"algo={algo}", f"env={env}", f"zoo={folder / 'imported' / algo / env}.yaml"]
