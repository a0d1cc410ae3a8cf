"""`rlcli ui` serves MLflow's pages quietly, and leaves no process behind."""

import socket
import subprocess
import urllib.request
from pathlib import Path

import psutil
import pytest
from helpers import RLCLI, train
from sending import NO_MODEL, client, send

from rlcli.cli import ui
from rlcli.tracking.store import tracking_uri


def test_it_opens_on_the_runs_of_the_newest_experiment():
    assert ui._page_of_runs(tracking_uri()) == "#/experiments?workflowType=machine_learning"
    wanted, _ = (client().create_experiment(name) for name in ("used", "empty"))
    client().create_run("0", start_time=1)
    client().create_run(wanted, start_time=2)
    assert ui._page_of_runs(tracking_uri()) == f"#/experiments/{wanted}/runs?workflowType=machine_learning"


def test_a_database_server_gets_the_command_that_serves_it(monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "postgresql://me:hunter2@127.0.0.1/runs")
    ui.run({})
    said = capsys.readouterr().out
    assert "mlflow ui --backend-store-uri" in said
    assert "hunter2" not in said


@pytest.mark.slow
def test_ui_serves_a_moved_project_on_loopback_and_prints_only_its_address(monkeypatch, working_folder):
    Path("first").mkdir()
    monkeypatch.chdir("first")
    run_id = send(train("env=toys:Toy", NO_MODEL)["folder"])
    monkeypatch.chdir((working_folder / "first").rename(working_folder / "second"))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    server = subprocess.Popen([*RLCLI, "ui", f"port={port}"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        assert f"127.0.0.1:{port}/#/experiments/1/runs" in server.stdout.readline().decode()
        config = opener.open(f"http://127.0.0.1:{port}/get-artifact?run_id={run_id}&path=config.yaml").read()
        children = psutil.Process(server.pid).children(recursive=True)
    finally:
        server.terminate()
        rest, _ = server.communicate()
    assert b"toys:Toy" in config
    assert rest.decode().splitlines() == ["Stop with Ctrl-C.", "Stopped."]
    assert not psutil.wait_procs(children, timeout=20)[1]
