"""What a run was made with."""

import contextlib
import platform
import subprocess
from importlib import metadata

import rlcli

_PACKAGES = "torch", "numpy", "gymnasium", "pettingzoo", "ale-py", "mujoco", "box2d"


def versions() -> dict[str, str]:
    found = {"rlcli": rlcli.__version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def git(*arguments: str) -> str:
    """Git's answer in the working folder, or nothing outside a repository."""
    try:
        return subprocess.run(["git", *arguments], capture_output=True, check=True).stdout.decode(errors="replace")
    except (OSError, subprocess.CalledProcessError):
        return ""
