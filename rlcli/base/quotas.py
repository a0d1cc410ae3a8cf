"""The cores and memory that a container or a Slurm job allows, which the machine's own figures don't show."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


class CpuQuota(NamedTuple):
    cores: float
    # The CPU time that all who share it have used so far, where that is counted.
    used_seconds: float | None


def cpu_quotas() -> list[CpuQuota]:
    """Every limit that applies to this process."""
    quotas = []
    for group in _groups("cpu"):
        # Version 2 has the quota and its period in one file, and version 1 in two.
        numbers = _numbers(group / "cpu.max")
        numbers = numbers or _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        if len(numbers) == 2:
            quotas.append(CpuQuota(numbers[0] / numbers[1], _used_seconds(group)))
    # A cluster need not enforce what it has allotted.
    if cpus := _variable("SLURM_CPUS_PER_TASK") or _variable("SLURM_CPUS_ON_NODE"):
        quotas.append(CpuQuota(cpus, None))
    return quotas


def memory_quotas() -> list[int]:
    """Every limit that applies to this process, in bytes."""
    quotas = []
    for group in _groups("memory"):
        quotas += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    if megabytes := _variable("SLURM_MEM_PER_NODE") or _variable("SLURM_MEM_PER_CPU") * _variable("SLURM_CPUS_ON_NODE"):
        quotas.append(megabytes << 20)
    return quotas


def _used_seconds(group: Path) -> float | None:
    if found := re.search(r"usage_usec (\d+)", _text(group / "cpu.stat")):
        return int(found[1]) / 1e6
    nanoseconds = _numbers(group / "cpuacct.usage")
    return nanoseconds[0] / 1e9 if nanoseconds else None


def _groups(controller: str) -> list[Path]:
    """The folders of this process's cgroup and of all above it, as each one's limit applies.

    A container may see its own group as the root, so some of these needn't exist.
    """
    groups = []
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        # Version 2 has a single hierarchy, which names no controllers.
        if not controllers or controller in controllers.split(","):
            own = PurePosixPath(name.lstrip("/"))
            groups += [_CGROUPS / controllers / group for group in (own, *own.parents)]
    return groups


def _numbers(path: Path) -> list[int]:
    """This leaves out `max` and -1, which mean no limit."""
    return [int(word) for word in _text(path).split() if word.isdigit()]


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _variable(name: str) -> int:
    """0 if it isn't set."""
    value = os.environ.get(name, "")
    return int(value) if value.isdigit() else 0
