"""Real servers on loopback, for the tests and benchmarks of clusters."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import psutil

PASSWORD = "correct-horse-battery"


class Missing(Exception):
    """This machine lacks what a server needs."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return int(spare.getsockname()[1])


@contextlib.contextmanager
def running(command: Sequence[Any], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        kill_tree(process.pid)
        process.wait()


def kill_tree(pid: int) -> None:
    with contextlib.suppress(psutil.Error):
        for member in [root := psutil.Process(pid), *root.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                member.kill()


def _wait_until(is_ready: Any, what: str) -> None:
    deadline = time.monotonic() + 180
    while not is_ready():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{what} didn't start.")
        time.sleep(0.2)


def _succeeds(*command: Any, **options: Any) -> bool:
    return subprocess.run(command, capture_output=True, **options).returncode == 0


@contextlib.contextmanager
def postgres() -> Iterator[str]:
    """Yields its URL, with a password."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *map(Path, filter(None, [shutil.which("initdb")]))]
    if not found or not find_spec("psycopg"):
        raise Missing("PostgreSQL is not installed")
    programs, port = found[0].resolve().parent, str(free_port())
    with tempfile.TemporaryDirectory() as folder:
        # It refuses to run as root.
        options: Any = {"cwd": folder} | ({"user": "nobody"} if os.name == "posix" and os.geteuid() == 0 else {})
        Path(folder, "password").write_text(PASSWORD)
        os.chmod(folder, 0o777)
        create = programs / "initdb", "data", "-U", "rlcli", "--pwfile=password", "-A", "scram-sha-256", "--no-sync"
        subprocess.run(create, check=True, capture_output=True, **options)
        with running([programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder], **options):
            _wait_until(lambda: _succeeds(programs / "pg_isready", "-h", "127.0.0.1", "-p", port), "PostgreSQL")
            yield f"postgresql://rlcli:{PASSWORD}@127.0.0.1:{port}/postgres"


@contextlib.contextmanager
def mlflow_server() -> Iterator[str]:
    """Yields its URL. It serves artifacts too, so a client needs none of its disk."""
    import urllib.request

    address = f"http://127.0.0.1:{(port := free_port())}"

    def answers() -> bool:
        with contextlib.suppress(OSError):
            return bool(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/health"))
        return False

    command = f"-m mlflow server --host 127.0.0.1 --port {port} --workers 1 --backend-store-uri sqlite:///mlflow.db"
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with (
        tempfile.TemporaryDirectory() as folder,
        running([sys.executable, *command.split()], cwd=folder, env=os.environ | quiet),
    ):
        _wait_until(answers, "MLflow's server")
        yield address


@dataclass
class RayCluster:
    """Lives in a network namespace that has loopback alone. Run whatever uses it behind `inside`."""

    home: Path
    inside: list[str]
    address = "127.0.0.1:6379"
    nodes: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)

    @property
    def unshared(self) -> Path:
        """A folder that only the head can see into."""
        return self.home / "unshared"

    def start(self, cpus: int, *options: str, is_head: bool = False) -> int:
        """Start a node, and return its process's id."""
        hide = "unshare", "-m", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(self.unshared)
        role = ["--head", "--include-dashboard=false", f"--temp-dir={self.home}/ray"] if is_head else []
        command = [*self.inside, *(() if is_head else hide), sys.executable, "-m", "ray.scripts.scripts", "start"]
        command += [*(role or [f"--address={self.address}"]), "--node-ip-address=127.0.0.1", f"--num-cpus={cpus}"]
        command += ["--object-store-memory=200000000", "--disable-usage-stats", "--block", *options]
        with tempfile.NamedTemporaryFile(dir=self.home) as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.home)
            self.nodes.callback(process.wait)
            self.nodes.callback(kill_tree, process.pid)
            _wait_until(lambda: b"--block" in Path(log.name).read_bytes() or process.poll() is not None, "Ray")
            if process.poll() is not None:
                raise RuntimeError(Path(log.name).read_text())
        return process.pid


@contextlib.contextmanager
def ray_cluster(cpus: int) -> Iterator[RayCluster]:
    """A head asks cloud metadata addresses about its host unless its home has a bootstrap file. This one can't."""
    if not find_spec("ray"):
        raise Missing("Ray is not installed")
    isolate = "unshare", "--map-root-user", "--net", "sh", "-c"
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))) or not _succeeds(*isolate, "ip link set lo up"):
        raise Missing("Ray is only started in a network namespace, and this machine can't make one")
    with (
        # Short, for the sake of Ray's socket paths.
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home,
        running([*isolate, "ip link set lo up && touch ready && exec sleep infinity"], cwd=home) as holder,
    ):
        _wait_until(Path(home, "ready").exists, "The namespace")
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        inside = ["nsenter", "--user", "--net", "--preserve-credentials", f"--target={holder.pid}", "env"]
        settings = f"HOME={home}", f"RAY_TMPDIR={home}", "RAY_USAGE_STATS_ENABLED=0", "PYTHONUNBUFFERED=1"
        cluster = RayCluster(Path(home), [*inside, *settings, "RAY_enable_worker_prestart=0"])
        cluster.unshared.mkdir()
        token = [*cluster.inside, sys.executable, "-m", "ray.scripts.scripts", "get-auth-token", "--generate"]
        subprocess.run(token, capture_output=True, cwd=home)
        with cluster.nodes:
            cluster.start(cpus, is_head=True)
            yield cluster
