"""Serve MLflow's pages for the runs in this folder, on this machine alone."""

import contextlib
import os
import socket
import subprocess
import sys

import psutil

from rlcli.base.credentials import redact
from rlcli.base.errors import RunError, UsageError
from rlcli.base.trees import Tree
from rlcli.tracking.store import database_of, quiet_environment, tracking_uri

USAGE = "rlcli ui [port=N]"


def run(tree: Tree) -> None:
    uri, port = tracking_uri(), tree["port"]
    database = database_of(uri)
    if database is None:
        return print(f"Runs go to {redact(uri)}, so open that server's own pages.")
    if not database.exists():
        raise UsageError(f"There is no MLflow store at {database} yet. Train a run first.")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, TypeError, OverflowError) as error:
        raise UsageError(f"port={port} can't be used: {error}") from None
    quiet_environment()
    options = ["--backend-store-uri", uri, "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    options += ["--no-serve-artifacts", "--uvicorn-opts", "--log-level warning"]
    # Its job runner would start several more processes, for features that rlcli doesn't use.
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen([sys.executable, "-m", "mlflow", "server", *options], env=environment)
    print(f"MLflow's pages will be at http://127.0.0.1:{port} in a few seconds. Stop with Ctrl-C.", flush=True)
    try:
        if server.wait():
            raise RunError(f"MLflow's server ended with exit code {server.returncode}.")
    finally:
        with contextlib.suppress(psutil.Error):
            for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                process.terminate()
