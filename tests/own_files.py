"""A user's own env, config file and preset, which every launcher must carry to its jobs."""

from pathlib import Path

from helpers import TINY, read, write

OWN = *(word for word in TINY if word != "zoo=none"), "env=own"


def write_own_files():
    write("mine.py", "from toys import Guess\n")
    write("conf/env/own.yaml", "id: mine:Guess\n")
    write("zoo/ppo/own.yaml", "algo: {gamma: 0.5}\n")


def hashes(folder="runs"):
    """The final weights' hash of every run under `folder`."""
    return {read(path)["weights_sha256"] for path in Path(folder).rglob("result.json")}
