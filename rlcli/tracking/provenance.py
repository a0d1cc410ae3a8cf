"""What a run was made with."""

import contextlib
import platform
import subprocess
import time
from collections.abc import Mapping
from importlib import metadata
from typing import TypedDict

import rlcli
from rlcli.base.credentials import redact

_PACKAGES = "torch", "numpy", "gymnasium", "pettingzoo", "ale-py", "mujoco", "box2d"


class Origin(TypedDict):
    """What is noted as a run begins, since it may be sent only after the user has gone on editing."""

    start_time: float
    # A trial's hold `parent`, which is the folder of its study.
    tags: dict[str, str]
    git_diff: str | None


def origin(tags: Mapping[str, str], with_diff: bool = False) -> Origin:
    noted = Origin(start_time=time.time(), tags=dict(tags), git_diff=None)
    if commit := _git("rev-parse", "HEAD").strip():
        noted["tags"]["mlflow.source.git.commit"] = commit
        if with_diff:
            noted["git_diff"] = redact(_git("diff", "HEAD"))
    return noted


def versions() -> dict[str, str]:
    found = {"rlcli": rlcli.__version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def _git(*arguments: str) -> str:
    """Git's answer in the working folder, or nothing outside a repository."""
    try:
        return subprocess.run(["git", *arguments], capture_output=True, check=True).stdout.decode(errors="replace")
    except (OSError, subprocess.CalledProcessError):
        return ""
