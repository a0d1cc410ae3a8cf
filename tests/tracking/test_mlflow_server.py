import subprocess
from pathlib import Path

import pytest
import services
from helpers import RLCLI, TINY, cli, interrupted, read, rows, wait_for
from lagging import relayed

import rlcli
from rlcli.tracking.store import open_client

pytestmark = pytest.mark.xdist_group("mlflow")
TRACKED = *TINY, "tracking.mlflow=true", "env=toys:Guess"


@pytest.fixture(scope="module")
def server():
    with services.mlflow_server() as url:
        yield url


def test_another_host_evaluates_films_and_resumes_from_the_server(server, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    alone = rlcli.train(*TRACKED, "tracking.mlflow=false")
    run_id = read(Path(interrupted(*TRACKED), "tracking.json"))["run_id"]
    Path("stopped").rename("unreachable")
    assert rlcli.resume(run_id, "callbacks.stop.at=1e9")["weights_sha256"] == alone["weights_sha256"]
    Path("third").mkdir()
    Path("runs").rename("gone")
    monkeypatch.chdir("third")
    assert rlcli.evaluate(run_id)["returns"] == alone["returns"]
    assert "Wrote" in cli("enjoy", "run=models:/ppo-toys_Guess@best", "video=clip.mp4")


@pytest.mark.slow
def test_what_a_dead_server_missed_arrives_later_and_once(server, monkeypatch):
    """Training goes on while a slow server goes down and comes back, and a resume sends the rows that it missed."""
    words = (
        *TRACKED,
        "steps=1e9",
        "log.every=32",
        "tracking.model=false",
        "out=run",
        "callbacks.s={_target_:toys.StopOnFile,pause:0.2}",
    )

    def sent():
        return read("run/tracking.json").get("sent_step", 0) if Path("run/tracking.json").exists() else 0

    with relayed(server, lag=0.2) as relay, Path("log").open("w") as log:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", relay.url)
        process = subprocess.Popen([*RLCLI, "train", *words], stderr=log)
        wait_for(lambda: sent() > 0, process)
        relay.is_up = False
        wait_for(lambda: "Training goes on" in Path("log").read_text(), process)
        relay.is_up, before = True, sent()
        wait_for(lambda: sent() > before, process)
        relay.is_up = False
        Path("stop").touch()
        assert process.wait() == 0
        assert "send it later with: rlcli resume" in Path("log").read_text()
        relay.is_up, relay.lag = True, 0
        rlcli.resume("run")
    client, run_id = open_client(server), read("run/tracking.json")["run_id"]
    history = sorted((metric.step, metric.value) for metric in client.get_metric_history(run_id, "algo/entropy"))
    assert history == [(row["step"], row["algo/entropy"]) for row in rows("run")]
    assert client.get_run(run_id).info.status == "FINISHED"
