"""RL Baselines3 Zoo, in a venv of its own so that its pins don't touch rlcli's. RLCLI_PEERS says where."""

import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from rlcli.base.files import cache_folder

# RL Zoo's own command, timing the whole of `learn()`: its logged rate leaves out the last update.
_TIMED = """
import time
from rl_zoo3 import exp_manager, train
learn = exp_manager.ExperimentManager.learn
def timed(manager, model):
    start = time.perf_counter()
    learn(manager, model)
    print("RATE", model.num_timesteps / (time.perf_counter() - start))
exp_manager.ExperimentManager.learn = timed
train.train()
"""


def rl_zoo(*arguments: str) -> list[str]:
    """The command that runs RL Zoo's `train` on one thread. It is installed on first use."""
    home = Path(os.environ.get("RLCLI_PEERS") or cache_folder() / "peers")
    python = str(home / "bin/python")
    if not list(home.glob("lib/*/site-packages/rl_zoo3")):
        subprocess.run([sys.executable, "-m", "venv", str(home)], check=True)
        for package in (f"torch=={metadata.version('torch').split('+')[0]}", "rl_zoo3"):
            subprocess.run([python, "-m", "pip", "install", "-q", package], check=True)
    return [python, "-c", _TIMED, *arguments, "--num-threads", "1", "--device", "cpu", "--verbose", "0"]


def rate_in(output: str) -> float:
    return float(output.rpartition("RATE")[2].split()[0])
