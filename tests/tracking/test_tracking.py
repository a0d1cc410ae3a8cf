import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import TINY, cli, interrupted, rows, train, write

import rlcli
from rlcli.base.credentials import redact
from rlcli.base.files import cache_folder
from rlcli.tracking import warm_up
from rlcli.tracking.store import open_client, tracking_uri

TRACKED = *TINY, "tracking.mlflow=true"


def all_runs(experiment="rlcli"):
    client = open_client(tracking_uri())
    return client, client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def test_a_run_is_tracked_whole_and_its_model_loads(monkeypatch):
    import mlflow.pyfunc

    write("notes.txt", "one\n")
    for command in ("init -q", "add notes.txt", "-c user.name=t -c user.email=t@example.com commit -qm start"):
        subprocess.run(["git", *command.split()], check=True)
    write("notes.txt", "two\n")
    result = rlcli.train(*TRACKED, "env=toys:Guess", "callbacks=video", "tracking.git_diff=true", "out=run")
    client, (run,) = all_runs()
    run_id = run.info.run_id
    assert (run.info.status, run.data.params["algo.n_steps"]) == ("FINISHED", "16")
    assert run.data.metrics["eval/return"] == result["return_mean"]
    # However late the run was sent, its times are those of the training.
    first, *_, last = (row["time"] * 1000 for row in rows("run"))
    assert run.info.start_time <= first <= last <= run.info.end_time + 1
    assert run.info.end_time <= Path("run/learning_curve.png").stat().st_mtime * 1000
    assert {"version.torch", "mlflow.source.git.commit"} <= set(run.data.tags)
    artifacts = {item.path for folder in (None, "checkpoints") for item in client.list_artifacts(run_id, folder)}
    assert {
        "config.yaml",
        "result.json",
        "learning_curve.png",
        "git.diff",
        "videos",
        "checkpoints/best",
        "checkpoints/last",
    } <= artifacts

    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri())
    observations = np.linspace(-1, 1, 9, dtype=np.float32)[:, None]
    expected = rlcli.load("run/checkpoints/best").act_batch(observations)
    assert mlflow.pyfunc.load_model("models:/ppo-toys_Guess@best").predict(observations).tolist() == expected
    assert not list(Path("runs").rglob("*.pkl"))
    Path("run").rename("gone")
    for ref in (run_id, "models:/ppo-toys_Guess@best"):
        assert rlcli.evaluate(ref)["returns"] == result["returns"]
    assert rlcli.resume(run_id, "tracking.mlflow=false", steps=160)["steps"] == 160


@pytest.mark.slow
def test_a_run_with_an_easier_task_doesnt_take_the_best_alias():
    said = cli("train", *TRACKED, "env=toys:Toy", "-m", "env.kwargs={length:9},{}")
    (other,) = re.findall(r"registered as (ppo-toys_Toy-\w+)", said)
    assert [rlcli.evaluate(f"models:/{name}@best")["return_mean"] for name in ("ppo-toys_Toy", other)] == [3, 9]


def test_a_resumed_run_is_one_mlflow_run_with_each_row_once():
    interrupted(*TRACKED, "tracking.model=false")
    assert all_runs()[1][0].info.status == "KILLED"
    rlcli.resume("stopped", "algo.gamma=0.5")
    client, (run,) = all_runs()
    history = client.get_metric_history(run.info.run_id, "algo/entropy")
    assert [(metric.step, metric.value) for metric in history] == [
        (r["step"], r["algo/entropy"]) for r in rows("stopped")
    ]
    assert (run.info.status, run.data.tags["resumed.algo.gamma"]) == ("FINISHED", "0.5")


@pytest.mark.parametrize("count", [3, 16])
@pytest.mark.slow
def test_runs_started_together_all_finish_and_are_listed(count):
    """They race to create the same store, experiment and registered model, from an empty cache."""
    command = [sys.executable, "-m", "rlcli", "train", *TRACKED, "env=toys:Toy"]
    environment = os.environ | {"RLCLI_CACHE": str(Path("cache").absolute())}
    processes = [subprocess.Popen(command, env=environment) for _ in range(count)]
    assert [process.wait() for process in processes] == [0] * count
    client, runs = all_runs()
    assert [run.info.status for run in runs] == ["FINISHED"] * count
    assert len(client.search_model_versions("name = 'ppo-toys_Toy'")) == count
    assert cli("list", "runs").count("finished") == count


def test_a_dead_server_costs_no_run_and_shows_no_password(monkeypatch, capfd):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://someone:hunter2@127.0.0.1:9")
    assert train("tracking.mlflow=true", "out=run")["steps"] == 128
    said = capfd.readouterr().err
    assert "127.0.0.1:9" in said
    assert "hunter2" not in said + "".join(path.read_text("latin-1") for path in Path("run").rglob("*.*"))


def test_variables_that_the_env_sets_after_tracking_has_started_still_count(monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "early")
    write("late.py", "import os\nfrom toys import Toy\nos.environ['MLFLOW_EXPERIMENT_NAME'] = 'late'")
    rlcli.train(*TRACKED, "env=late:Toy", "tracking.model=false")
    assert [run.info.status for run in all_runs("late")[1]] == ["FINISHED"]


def test_a_refused_run_leaves_no_store_and_no_process():
    before = psutil.Process().children()
    with pytest.raises(rlcli.UsageError):
        rlcli.train(*TRACKED, "env=NoSuchEnv-v0")
    assert set(psutil.Process().children()) <= set(before)
    assert not list(Path().iterdir())


def test_every_step_of_warming_up_works_and_leaves_the_project_alone():
    for step in warm_up.steps(tracking_uri()):
        step()
    assert len(list(cache_folder().glob("mlflow-*.db"))) == 1
    assert not list(Path().iterdir())


def test_redaction(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", "opensesame")
    text = "postgresql://me:p@ss@host/db?sslpassword=x&mode=1 with opensesame, not models:/name@best"
    assert redact(text) == "postgresql://***@host/db?sslpassword=***&mode=1 with ***, not models:/name@best"


def test_credentials_reach_the_env_and_no_file(monkeypatch):
    expected = "assert (url, token) == ('tcp://me:hunter2@127.0.0.1', 'opensesame')"
    write("remote.py", f"import toys\ndef make(url, token):\n    {expected}\n    return toys.Toy()")
    monkeypatch.setenv("ROBOT", "opensesame")
    words = "env=remote:make", "env.kwargs.url=tcp://me:hunter2@127.0.0.1", "env.kwargs.token=${oc.env:ROBOT}"
    said = cli("train", *TRACKED, *words, "env.workers=1", "name=remote", "-m", "seed=1,2")
    stored = "".join(path.read_text("latin-1") for path in Path("runs").rglob("*.*") if path.is_file())
    assert "hunter2" not in said + stored
    assert "opensesame" not in said + stored
    assert "Set the environment variable RLCLI_ENV_KWARGS_URL" in cli("eval", code=2)


def test_tensorboard_has_stable_baselines3s_names():
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    train("env=toys:Toy", "tracking.tensorboard=true", "out=run")
    events = EventAccumulator("run/tensorboard").Reload()
    assert {"rollout/ep_rew_mean", "eval/mean_reward", "train/approx_kl", "time/fps"} <= set(events.Tags()["scalars"])
    assert [event.value for event in events.Scalars("train/entropy_loss")] == pytest.approx(
        [-row["algo/entropy"] for row in rows("run")]
    )
