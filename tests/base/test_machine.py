"""Limits on a machine of 64 cores and 256 GiB, as the kernel and Slurm describe them."""

import os
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import write

from rlcli.base import quotas
from rlcli.base.machine import cores, total_memory

GIB = 1 << 30
V1_PERIOD = {"cpu,cpuacct/cpu.cfs_period_us": 100000}

# The process's groups, the files under /sys/fs/cgroup, the environment, and the cores and GiB that they leave.
CASES = {
    "no cgroups": (None, {}, {}, (64, 256)),
    "v2 without limits": ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, {}, (64, 256)),
    "v2 container": ("0::/", {"cpu.max": "200000 100000", "memory.max": 4 * GIB}, {}, (2, 4)),
    "half a core": ("0::/", {"cpu.max": "50000 100000"}, {}, (1, 256)),
    "more than the machine has": ("0::/", {"cpu.max": "9900000 100000", "memory.max": 999 * GIB}, {}, (64, 256)),
    "v2, limited by an ancestor": (
        "0::/job_7/step_0/task_0",
        {"job_7/memory.max": 8 * GIB, "job_7/step_0/task_0/memory.max": "max", "job_7/step_0/cpu.max": "25000 10000"},
        {},
        (3, 8),
    ),
    "v1 container, which sees its group as the root": (
        "4:memory:/docker/abc\n3:cpuset:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/",
        V1_PERIOD | {"cpu,cpuacct/cpu.cfs_quota_us": 200000, "memory/memory.limit_in_bytes": 2 * GIB},
        {},
        (2, 2),
    ),
    "v1 without limits": (
        "4:memory:/\n2:cpu,cpuacct:/",
        V1_PERIOD | {"cpu,cpuacct/cpu.cfs_quota_us": -1, "memory/memory.limit_in_bytes": 9223372036854771712},
        {},
        (64, 256),
    ),
    "Slurm by task": (None, {}, {"CPUS_PER_TASK": 3, "CPUS_ON_NODE": 6, "MEM_PER_NODE": 16384}, (3, 16)),
    "Slurm by CPU": (None, {}, {"CPUS_ON_NODE": 4, "MEM_PER_CPU": 2048}, (4, 8)),
    "Slurm with all of a node's memory": (None, {}, {"CPUS_ON_NODE": 4, "MEM_PER_NODE": 0}, (4, 256)),
}


@pytest.mark.parametrize(("membership", "files", "slurm", "expected"), CASES.values(), ids=CASES)
def test_the_tightest_limit_counts(membership, files, slurm, expected, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=256 * GIB))
    monkeypatch.setattr(quotas, "_CGROUPS", Path("groups"))
    monkeypatch.setattr(quotas, "_MEMBERSHIP", Path("membership"))
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    for name, value in slurm.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    if membership:
        write("membership", f"{membership}\n")
    for name, value in files.items():
        write(f"groups/{name}", f"{value}\n")
    assert (cores(), total_memory() / GIB) == expected


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"cpu.max": "150000 100000", "cpu.stat": "usage_usec 2500000\nuser_usec 7"}),
        (
            "2:cpu,cpuacct:/",
            V1_PERIOD | {"cpu,cpuacct/cpu.cfs_quota_us": 150000, "cpu,cpuacct/cpuacct.usage": 2_500_000_000},
        ),
    ],
)
def test_a_quota_comes_with_the_time_used_of_it(membership, files, monkeypatch):
    monkeypatch.setattr(quotas, "_CGROUPS", Path("groups"))
    monkeypatch.setattr(quotas, "_MEMBERSHIP", Path("membership"))
    write("membership", f"{membership}\n")
    for name, value in files.items():
        write(f"groups/{name}", f"{value}\n")
    assert quotas.cpu_quotas()[0] == (1.5, 2.5)
