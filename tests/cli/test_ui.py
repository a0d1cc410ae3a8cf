"""`rlcli ui` serves MLflow's pages, and leaves no process behind."""

import socket
import subprocess
import sys
import time
import urllib.request

import psutil
import pytest
from helpers import train


@pytest.mark.slow
def test_ui_serves_on_loopback():
    train("env=toys:Toy", "tracking.mlflow=true", "tracking.model=false", "name=shown")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    server = subprocess.Popen([sys.executable, "-m", "rlcli", "ui", f"port={port}"])
    address = f"http://127.0.0.1:{port}/api/2.0/mlflow/experiments/get-by-name?experiment_name=shown"
    try:
        for _ in range(240):
            try:
                answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).read()
                break
            except OSError:
                time.sleep(0.5)
        children = psutil.Process(server.pid).children(recursive=True)
    finally:
        server.terminate()
        server.wait()
    assert b'"shown"' in answer
    assert not psutil.wait_procs(children, timeout=20)[1]
