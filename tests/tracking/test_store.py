"""The store, its artifacts and MLflow's own variables and URIs, with folders sent from the test's process."""

import contextlib
import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest
from helpers import QUIET, TINY, interrupted, read, train
from sending import NO_MODEL, artifacts, client, send

import rlcli
from rlcli.base.errors import Stopped
from rlcli.base.trees import flatten
from rlcli.run.folders import stored_config
from rlcli.tracking import fetch, helper
from rlcli.tracking.artifacts import Artifacts
from rlcli.tracking.provenance import origin
from rlcli.tracking.store import open_client, tracking_uri

MODEL = "models:/ppo-toys_Toy"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(fetch, "_SECONDS_BEFORE_RETRIES", (0, 0))


def toy(*words):
    return train("env=toys:Toy", *words)["folder"]


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_project_with_any_path_holds_all_of_its_files_wherever_it_goes(move, monkeypatch, working_folder):
    first, second = (working_folder / name for name in ("why? 50%20 #1", "new%3F? é"))
    first.mkdir()
    monkeypatch.chdir(first)
    folder = toy()
    run_id = send(folder)
    move(first, second)
    monkeypatch.chdir(second)
    left_behind = files_in(first)

    assert rlcli.load(f"{MODEL}@best").steps == 128
    assert fetch.fetch(run_id) == second / folder
    rlcli.resume(run_id, NO_MODEL, steps=160)
    send(folder)
    assert "result.json" in artifacts(send(toy(NO_MODEL)))
    shutil.rmtree(folder)
    assert rlcli.load(run_id).steps == 160
    assert files_in(first) == left_behind
    assert set(working_folder.iterdir()) <= {first, second}


def test_a_database_that_was_copied_without_its_artifacts_still_finds_them(monkeypatch):
    run_id = send(toy(NO_MODEL))
    Path("other/runs").mkdir(parents=True)
    shutil.copy("runs/mlflow.db", "other/runs")
    monkeypatch.chdir("other")
    assert rlcli.load(f"runs:/{run_id}/checkpoints/best").steps == 128


@pytest.mark.parametrize("can_delete", [True, False])
def test_a_finished_run_that_was_extended_and_stopped_resumes_by_its_id(can_delete, monkeypatch):
    if not can_delete:
        monkeypatch.setattr(Artifacts, "prune", lambda *arguments: None)
    dqn = "algo=dqn", "env=toys:Guess", "algo.learning_starts=1000", "eval.episodes=1", "steps=64"
    run_id = send(rlcli.train(*QUIET, *dqn, NO_MODEL, "out=run")["folder"])
    first_files = artifacts(run_id, "checkpoints/last")
    with pytest.raises(Stopped):
        rlcli.resume("run", "callbacks.stop={_target_:toys.Interrupt,at:96}", steps=128)
    send("run", "KILLED")
    if can_delete:
        assert artifacts(run_id, "checkpoints/last") == set(os.listdir("run/checkpoints/last")) != first_files
        assert "result.json" not in artifacts(run_id)
    shutil.rmtree("run")
    assert rlcli.resume(run_id, "callbacks.stop.at=1e9")["steps"] == 128


def test_a_checkpoint_whose_upload_was_cut_short_is_not_used(monkeypatch, capsys):
    run_id = send(toy(NO_MODEL, "out=run"))
    rlcli.resume("run", steps=160)
    upload = Artifacts.upload

    def cut_short(self, source, path):
        if path.name == "last":
            upload(self, source / "training.json", path / "training.json")
            raise ConnectionError
        upload(self, source, path)

    monkeypatch.setattr(Artifacts, "upload", cut_short)
    with pytest.raises(ConnectionError):
        send("run")
    shutil.rmtree("run")
    assert os.listdir(fetch.fetch(run_id) / "checkpoints") == ["best"]
    assert "only part of this run's last checkpoint" in capsys.readouterr().err


def test_the_runs_of_a_deleted_experiment_stay_deleted():
    old = client().get_run(send(toy(NO_MODEL))).info
    client().delete_experiment(old.experiment_id)
    new = client().get_run(send(toy(NO_MODEL))).info
    assert [run.info.run_id for run in client().search_runs([new.experiment_id])] == [new.run_id]
    assert client().get_run(old.run_id).info.lifecycle_stage == "deleted"


def test_mlflows_variables_and_uris_are_honoured(monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "from the variable")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", f"sqlite:///{Path('registry/models.db').absolute().as_posix()}")
    first, second = send(toy("out=first")), send(toy("steps=64", "env.kwargs={}", "name=named"))
    assert [client().get_experiment(client().get_run(run).info.experiment_id).name for run in (first, second)] == [
        "from the variable",
        "named",
    ]
    client().set_registered_model_alias("ppo-toys_Toy", "mine", "1")
    steps = {f"{MODEL}/latest": 64, f"{MODEL}/1": 128, f"{MODEL}@mine": 128, f"{MODEL}/None": 64}
    steps |= {f"runs:/{first}": 128, f"runs:/{second}/policy": 64, f"runs:/{first}/checkpoints/best": 128}
    assert {ref: rlcli.load(ref).steps for ref in steps} == steps
    (fetch.fetch(f"{MODEL}/1") / "policy.safetensors").unlink()
    assert rlcli.load(f"{MODEL}/1").steps == 128
    refused = {f"{MODEL}/best": "@ALIAS", MODEL: "Add @best", f"runs:/{first}/config.yaml": "not a model or a check"}
    for ref, message in refused.items():
        with pytest.raises(rlcli.UsageError, match=message):
            rlcli.load(ref)

    monkeypatch.delenv("MLFLOW_REGISTRY_URI")
    assert not client().search_registered_models()
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "0")
    assert client().get_run(send(toy(NO_MODEL))).info.experiment_id == "0"


def test_a_store_from_an_older_mlflow_gets_the_upgrade_command(monkeypatch, capsys):
    client()
    shutil.copy("runs/mlflow.db", "old.db")
    with contextlib.closing(sqlite3.connect("old.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '451aebb31d03'")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('old.db').absolute().as_posix()}")
    command = f"mlflow db upgrade {tracking_uri()}"
    with pytest.raises(rlcli.UsageError) as refusal:
        rlcli.load(f"{MODEL}@best")
    assert str(refusal.value).endswith(command)
    sinks = helper._Sinks()
    sinks.follow({"folder": toy(), "sinks": ["mlflow"], "uri": tracking_uri(), "origin": origin({})})
    sinks.sync_all()
    assert f"{command}\nThe run is safe" in capsys.readouterr().err


def test_a_download_is_tried_three_times(monkeypatch):
    ref = f"runs:/{send(toy(NO_MODEL))}/checkpoints/last"
    download, failures = Artifacts.download, []

    def flaky(*arguments):
        if failures:
            raise failures.pop()
        return download(*arguments)

    monkeypatch.setattr(Artifacts, "download", flaky)
    failures += [ConnectionResetError("reset by peer")] * 2
    assert rlcli.load(ref).steps == 128
    failures += [ConnectionResetError("reset by peer")] * 3
    with pytest.raises(rlcli.UsageError, match="reset by peer"):
        rlcli.load(ref)
    # The user's own calls to MLflow keep its retries.
    assert "MLFLOW_HTTP_REQUEST_MAX_RETRIES" not in os.environ


def test_an_experiments_records_have_the_resolved_config_and_the_test_scores():
    send(interrupted(*TINY, "env=toys:Toy", NO_MODEL), "KILLED")
    rlcli.resume("stopped", "eval.episodes=3")
    with Path("stopped/metrics.jsonl").open("a") as metrics:
        print(json.dumps({"step": 129, "time": 1.0, "test/return": 7.0}), file=metrics)
    run_id = send("stopped")
    (record,) = fetch.fetch_records("rlcli", "eval/return")
    assert record.config == flatten(stored_config(Path("stopped")))
    assert (record.steps, record.score("eval/return")) == (129, 7.0)
    assert record.columns["eval/return"][-2] == read("stopped/result.json")["return_mean"]

    (next(Path("runs").rglob(run_id)) / "artifacts" / "config.yaml").unlink()
    (record,) = fetch.fetch_records("rlcli", "eval/return")
    assert record.env == "toys:Toy"


def test_a_users_sqlite_uri_may_have_options():
    open_client(f"sqlite:///{Path('mine.db').absolute().as_posix()}?timeout=30")
    assert {path.name for path in Path().glob("[!.]*")} == {"mine.db"}


@pytest.mark.skipif(os.name == "nt", reason="symbolic links")
def test_another_name_for_the_same_project_is_no_move(monkeypatch):
    send(toy(NO_MODEL))
    location = client().get_experiment("1").artifact_location
    Path("link").symlink_to(Path.cwd())
    for name in ("link/runs", "runs/mlartifacts/../../runs"):
        assert open_client(f"sqlite:///{name}/mlflow.db").get_experiment("1").artifact_location == location


def test_copies_of_a_folder_never_mix_their_metrics_in_one_run():
    run_id = send(toy(NO_MODEL, "out=run"))
    for name in ("beside", "passed"):
        shutil.copytree("run", name)
    assert send("beside") != run_id
    shutil.move("run", "moved")
    rlcli.resume("moved", steps=160)
    assert send("moved") == run_id
    shutil.rmtree("moved")
    assert send("passed") != run_id
    assert [metric.step for metric in client().get_metric_history(send("passed"), "seconds")] == [32, 64, 96, 128]
