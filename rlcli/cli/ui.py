"""Serve MLflow's pages for the runs in this folder, on this machine alone."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from rlcli.base.credentials import redact
from rlcli.base.errors import RunError, UsageError
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import UiConfig
from rlcli.tracking.relocation import artifact_root
from rlcli.tracking.store import database_of, open_client, registry_uri, tracking_uri

_LOOPBACK = "127.0.0.1"


def run(tree: Tree) -> None:
    uri = tracking_uri()
    database = database_of(uri)
    if database is None:
        if uri.startswith(("http", "databricks")):
            print(f"Runs go to {redact(uri)}, so open that server's own pages.")
        else:
            print(f'Runs go to {redact(uri)}. Serve it with: mlflow ui --backend-store-uri "$MLFLOW_TRACKING_URI"')
        return
    port = validate(UiConfig, tree).port
    if not database.exists():
        raise UsageError(f"There is no MLflow store at {database} yet. Train a run first.")
    try:
        socket.create_server((_LOOPBACK, port)).close()
    except OSError as error:
        raise UsageError(f"port={port} can't be used: {error}") from None

    page = _page_of_runs(uri)
    log = database.with_name("mlflow-ui.log")
    server = _start_server(uri, database, port, log)
    try:
        while server.poll() is None and not _is_listening(port):
            time.sleep(0.2)
        if server.poll() is None:
            print(f"Your runs are at http://{_LOOPBACK}:{port}/{page}\nStop with Ctrl-C.", flush=True)
        if server.wait() != 0:
            raise RunError(f"MLflow's server ended with exit code {server.returncode}. Its output is in {log}.")
    finally:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(server.pid).children(recursive=True):
                child.terminate()
            server.terminate()


def _page_of_runs(uri: str) -> str:
    """That of the newest run's experiment. MLflow's home page is its view for language models."""
    client = open_client(uri)
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    newest = client.search_runs(experiments, max_results=1, order_by=["start_time DESC"])
    path = f"experiments/{newest[0].info.experiment_id}/runs" if newest else "experiments"
    return f"#/{path}?workflowType=machine_learning"


def _start_server(uri: str, database: Path, port: int, log: Path) -> subprocess.Popen[bytes]:
    options = ["--backend-store-uri", uri, "--host", _LOOPBACK, "--port", str(port), "--workers", "1"]
    options += ["--no-serve-artifacts", "--default-artifact-root", artifact_root(database, "")]
    options += ["--uvicorn-opts", "--log-level warning"]
    if database_of(registry_uri(uri)):
        options += ["--registry-store-uri", registry_uri(uri)]
    # MLflow's job runner would start several more processes, for features that rlcli doesn't use.
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    # Some versions of the server print hundreds of lines of harmless tracebacks for each page.
    with log.open("wb") as output:
        command = [sys.executable, "-m", "mlflow", "server", *options]
        return subprocess.Popen(command, env=environment, stdout=output, stderr=output)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_LOOPBACK, port)) == 0


COMMAND = Command(usage="rlcli ui [port=N]", description=__doc__, run=lambda invocation: run(invocation.tree))
