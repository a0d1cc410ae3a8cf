"""RL Baselines3 Zoo, SBX and RLtools, in venvs of their own so that their pins don't touch rlcli's.

RLCLI_PEERS says where.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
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
# RLtools acts between -1 and 1. The wrapper is the cheapest that brings that to Pendulum's range.
_RLTOOLS = """
import json, sys, time, gymnasium, numpy, rltools
algo, steps, seed, settings = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), json.loads(sys.argv[4])
class Doubled(gymnasium.Wrapper):
    action_space = gymnasium.spaces.Box(-1, 1, (1,))
    def step(self, action):
        return self.env.step(action * 2)
def make():
    env = Doubled(gymnasium.make("Pendulum-v1", disable_env_checker=True))
    env.reset(seed=seed)
    return env
settings["TOTAL_STEP_LIMIT" if algo == "ppo" else "STEP_LIMIT"] = steps
loop = getattr(rltools, algo.upper())
state = loop(make, enable_evaluation=False, EPISODE_STEP_LIMIT=200, interface_name=algo, **settings).State(seed)
start = time.perf_counter()
while not state.step():
    pass
rate, env, total = steps / (time.perf_counter() - start), make(), 0
for _ in range(10):
    observation, _ = env.reset()
    for _ in range(200):
        observation, reward, *_ = env.step(numpy.clip(state.action(observation), -1, 1))
        total += reward
print("OUTCOME", rate, total / 10)
"""
_PACKAGES = "rl_zoo3", "sbx-rl", "gymnasium[box2d,mujoco]", "ale-py", "opencv-python-headless", "imageio", "pandas"


def _python_with(marker: str, suffix: str, *installs: Sequence[str]) -> str:
    """The interpreter of a venv, which is made unless it holds the package `marker`."""
    home = Path(f"{os.environ.get('RLCLI_PEERS') or cache_folder() / 'peers'}{suffix}")
    if not list(home.glob(f"lib/*/site-packages/{marker}")):
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        for packages in installs:
            subprocess.run([home / "bin/python", "-m", "pip", "install", "-q", *packages], check=True)
    return str(home / "bin/python")


def rltools(algo: str, steps: int, seed: str, settings: Mapping[str, int]) -> list[str]:
    """The command that trains RLtools on Gymnasium's Pendulum, with MKL. Its rate leaves out its compiling."""
    python = _python_with("rltools", "-rltools", ["rltools[mkl]", f"gymnasium=={metadata.version('gymnasium')}"])
    return [python, "-c", _RLTOOLS, algo, str(steps), seed, json.dumps(settings)]


def rl_zoo(*arguments: str, sbx: bool = False) -> list[str]:
    """The command that runs RL Zoo's `train` on one thread, with its own algorithms or SBX's."""
    options = "--num-threads", "1", "--device", "cpu", "--verbose", "0"
    python = _python_with("sbx", "", [f"torch=={metadata.version('torch').split('+')[0]}"], _PACKAGES)
    return [python, "-c", _SBX * sbx + _TIMED, *arguments, *options]


def outcome_in(output: str) -> tuple[float, float]:
    """Steps per second, and the final policy's return."""
    rate, score = output.rpartition("OUTCOME")[2].split()[:2]
    return float(rate), float(score)


def imported_preset(algo: str, env: str, folder: Path) -> list[str]:
    """The overrides that run RL Zoo's preset in rlcli."""
    file = metadata.distribution("rl_zoo3").locate_file(f"rl_zoo3/hyperparams/{algo}.yml")
    run([*RLCLI, "zoo", "import", f"file={file}", f"algo={algo}", f"envs=[{env}]", "out=imported"], folder)
    return [f"algo={algo}", f"env={env}", f"zoo={folder / 'imported' / algo / env}.yaml"]
