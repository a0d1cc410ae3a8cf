"""Serve MLflow's pages for the runs in this folder, on this machine alone."""

import contextlib
import os
import socket
import subprocess
import sys

import psutil

from rlcli.base.credentials import redact
from rlcli.base.errors import RunError, UsageError
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import UiConfig
from rlcli.tracking.store import database_of, quiet_environment, tracking_uri

_LOOPBACK = "127.0.0.1"


def run(tree: Tree) -> None:
    uri = tracking_uri()
    database = database_of(uri)
    if database is None:
        print(f"Runs go to {redact(uri)}, so open that server's own pages.")
        return
    port = validate(UiConfig, tree).port
    if not database.exists():
        raise UsageError(f"There is no MLflow store at {database} yet. Train a run first.")
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError as error:
        raise UsageError(f"port={port} can't be used: {error}") from None

    server = _start_server(uri, port)
    print(f"MLflow's pages will be at http://{_LOOPBACK}:{port} in a few seconds. Stop with Ctrl-C.", flush=True)
    try:
        if server.wait() != 0:
            raise RunError(f"MLflow's server ended with exit code {server.returncode}.")
    finally:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(server.pid).children(recursive=True):
                child.terminate()
            server.terminate()


def _start_server(uri: str, port: int) -> subprocess.Popen[bytes]:
    quiet_environment()
    options = ["--backend-store-uri", uri, "--host", _LOOPBACK, "--port", str(port), "--workers", "1"]
    options += ["--no-serve-artifacts", "--uvicorn-opts", "--log-level warning"]
    # MLflow's job runner would start several more processes, for features that rlcli doesn't use.
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    return subprocess.Popen([sys.executable, "-m", "mlflow", "server", *options], env=environment)


COMMAND = Command(usage="rlcli ui [port=N]", description=__doc__, run=lambda invocation: run(invocation.tree))
