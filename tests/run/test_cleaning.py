"""`rlcli clean`, on real runs and a real MLflow store."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from helpers import QUIET, TINY, compose, interrupted, read, train, write
from sending import client, send

import rlcli
from rlcli.api import results
from rlcli.base.files import cache_folder
from rlcli.cli import clean as command
from rlcli.run.cleaning import Plan
from rlcli.run.folders import claimed

STORED = Path(__file__).parents[1] / "format_1"
DQN = *QUIET, "algo=dqn", "env=toys:Toy", "steps=32", "algo.learning_starts=8", "algo.batch_size=4", "eval.episodes=1"
MODEL = "ppo-toys_Toy"


@pytest.fixture
def clean(capsys):
    """Without the builds, which all tests share."""

    def cleaned(*words):
        capsys.readouterr()
        command.run(compose("what=[failed,replays]", *words, command="clean"))
        return "".join(capsys.readouterr())

    return cleaned


def files_in(folder="."):
    return {path.as_posix() for path in Path(folder).rglob("*") if path.is_file()}


def failed(folder):
    """A run of the first release, as it would be after a failure."""
    shutil.copytree(STORED / "dqn", folder)
    return fail(folder)


def fail(folder):
    Path(folder, "result.json").unlink()
    write(f"{folder}/ending.json", json.dumps({"state": "failed", "error": "it broke"}))
    return Path(folder)


def name_in(folder, **keys):
    path = Path(folder, "config.yaml")
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | keys))


def test_a_failed_run_is_listed_and_goes_only_with_yes_and_a_stopped_one_stays(clean):
    with pytest.raises(rlcli.RunError):
        train("env=toys:Faulty", "env.kwargs={fault:raise,after:40}", "checkpoint.every=32", "checkpoint.keep=2")
    stopped = shutil.move(interrupted(*TINY), "runs")
    assert list(results.runs().state) == ["failed", "unfinished"]
    before = files_in()
    listing = clean("days=0")
    assert all(words in listing for words in ("the motor burnt out", " kB", "1 unfinished run", "yes=true"))
    assert files_in() == before
    assert "Freed" in clean("days=0", "yes=true")
    assert list(Path("runs").iterdir()) == [Path(stopped)]
    assert rlcli.resume(stopped)["exact"]
    assert not Path(stopped, "ending.json").exists()


def test_users_files_and_whatever_is_behind_a_link_stay(clean):
    run, outside = failed("runs/failed"), failed("outside")
    notes = {f"runs/failed/{name}" for name in ("notes.md", "checkpoints/last/my.safetensors", "videos/mine.mp4")}
    for path in notes:
        write(path, "mine")
    write("runs/draft/config.yaml", (outside / "config.yaml").read_text())
    Path("runs/link").symlink_to(outside.absolute())
    shutil.rmtree(run / "checkpoints/best")
    (run / "checkpoints/best").symlink_to(outside.absolute() / "checkpoints/best")
    (run / "learning_curve.png").symlink_to(outside.absolute() / "metrics.jsonl")
    untouched = files_in(outside)
    assert "stays, with the files in it that rlcli didn't write" in clean("days=0", "yes=true")
    assert files_in("runs") == notes | {"runs/failed/learning_curve.png", "runs/draft/config.yaml"}
    assert files_in(outside) == untouched


def test_a_running_run_is_left_alone_even_if_it_starts_after_the_listing(clean):
    run = failed("runs/failed")
    with claimed(run):
        assert "nothing to remove" in clean("days=0", "yes=true")
    (item,) = Plan([Path("runs")], ["failed"], 0).items
    with claimed(run), pytest.raises(rlcli.UsageError, match="Another process"):
        item.remove()
    os.utime(run / "config.yaml")
    with pytest.raises(rlcli.UsageError, match="resumed since"):
        item.remove()


def test_a_killed_run_goes_only_if_it_is_old_and_saved_nothing(clean):
    for name in ("saved", "unsaved"):
        write(failed(f"runs/{name}") / "ending.json", '{"state": "started"}')
    shutil.rmtree("runs/unsaved/checkpoints")
    os.utime("runs/unsaved/config.yaml")
    assert "nothing to remove" in clean()
    clean("days=0", "yes=true")
    assert [path.name for path in Path("runs").iterdir()] == ["saved"]


def test_a_run_that_a_remaining_one_names_stays(clean):
    for name in ("init", "opponent_of_init", "in_preset", "named_by_failed", "names"):
        failed(f"runs/{name}")
    shutil.copytree(STORED / "ppo_lstm", "runs/good")
    name_in("runs/good", init="runs/init/checkpoints/best")
    name_in("runs/init", eval={"opponent": str(Path("runs/opponent_of_init").absolute())})
    name_in("runs/names", init="runs/named_by_failed")
    write("zoo/dqn/cartpole.yaml", "init: runs/in_preset")
    assert "config.yaml names it as eval.opponent" in clean("yes=true")
    assert {path.name for path in Path("runs").iterdir()} == {"good", "init", "opponent_of_init", "in_preset"}


@pytest.mark.parametrize("is_first_release", [True, False])
def test_a_run_without_its_replay_trains_further_and_is_inexact(clean, is_first_release):
    if is_first_release:
        shutil.copytree(STORED / "dqn", "runs/dqn", copy_function=shutil.copy)
    else:
        rlcli.train(*DQN, "algo.prioritized=true", "out=runs/dqn")
    assert "1 replay" in clean("yes=true")
    before = files_in()
    clean("days=0", "yes=true")
    assert ["chunks" in name for name in before - files_in()] == [True]
    assert rlcli.resume("runs/dqn")["exact"]
    for steps in (96, 128):
        result = rlcli.resume("runs/dqn", steps=steps)
        assert not result["exact"]
        assert "rlcli clean removed its replay" in result["inexact_reason"]


def test_trials_stay_and_lose_their_replays_only_once_the_study_is_over(clean):
    shutil.copytree(STORED / "study", "runs/study")
    failed("runs/study/trials/search-2-1")
    shutil.copytree(STORED / "dqn", "runs/study/trials/search-3-1")
    words = "days=0", "yes=true", "runs=[runs,runs/study/trials]"
    with claimed(Path("runs/study")):
        assert "nothing to remove" in clean(*words)
    write("runs/study/ending.json", '{"state": "started"}')
    assert "nothing to remove" in clean(*words)
    Path("runs/study/ending.json").unlink()
    before = files_in()
    clean(*words)
    assert ["chunks" in name for name in before - files_in()] == [True, True]


def test_only_old_builds_go(monkeypatch):
    monkeypatch.setenv("RLCLI_CACHE", "cache")
    old = [f"{'a' * 32}.{suffix}" for suffix in ("so", "sha256", "lock")]
    others = [f"{'b' * 32}.so", f"{'b' * 32}.sha256", "mine.so"]
    for name in old + others:
        write(cache_folder() / "builds" / name, "built")
        os.utime(cache_folder() / "builds" / name, (0, 0))
    os.utime(cache_folder() / "builds" / others[1])
    command.run(compose("what=builds", "yes=true", command="clean"))
    assert files_in("cache") == {f"cache/builds/{name}" for name in others}


def test_mlflow_keeps_in_step(clean):
    def best():
        return client().get_model_version_by_alias(MODEL, "best").run_id

    train("env=toys:Toy", "steps=32", "out=original")
    ids = {}
    for name, score in (("middle", 2), ("low", 1), ("top", 3)):
        header = shutil.copytree("original", Path("runs", name)) / "checkpoints/best/checkpoint.json"
        header.write_text(json.dumps(read(header) | {"score": score}))
        ids[name] = send(f"runs/{name}")
    assert results.metrics(f"models:/{MODEL}@best").equals(results.metrics("original"))

    # A copy has no say over the original's MLflow run.
    fail(shutil.copytree("runs/top", "runs/copy"))
    clean("yes=true")
    assert (Path("runs/copy").exists(), best()) == (False, ids["top"])

    # No alias is left pointing at what is gone.
    fail("runs/top")
    assert "it has a registered model" in clean("yes=true")
    assert rlcli.load(f"models:/{MODEL}@best").steps == 32

    client().delete_registered_model(MODEL)
    write("conf/experiment/duel.yaml", f"eval: {{opponent: 'runs:/{ids['top']}'}}")
    assert "names it as eval.opponent" in clean("yes=true")
    shutil.rmtree("conf")
    assert "with its MLflow run" in clean("yes=true")
    assert client().get_run(ids["top"]).info.lifecycle_stage == "deleted"

    # The first release noted a failure in MLflow alone.
    (fail("runs/low") / "ending.json").unlink()
    client().set_terminated(ids["low"], "FAILED")
    fail("runs/middle")
    clean("yes=true")
    experiment = client().get_experiment_by_name("rlcli").experiment_id
    assert not [*client().search_runs([experiment]), *client().search_logged_models([experiment])]
    assert not files_in("runs/mlartifacts")


def test_a_finished_run_stays_if_training_it_further_fails(clean):
    train("env=toys:Toy", "steps=32", "out=runs/done")
    write("faulty.py", "import rlcli\nclass Faulty(rlcli.Callback):\n    def on_step(self, run):\n        1 / 0\n")
    for _ in range(2):
        with pytest.raises(rlcli.RunError, match="ZeroDivisionError"):
            rlcli.resume("runs/done", "callbacks.faulty._target_=faulty:Faulty", steps=128)
    assert "it holds the policy of a finished run" in clean("days=0", "yes=true")
    assert rlcli.load("runs/done").steps == 32


def test_mlflows_copy_loses_its_replay_too_and_a_run_of_another_store_stays(clean):
    run_id = send(rlcli.train(*DQN, "tracking.model=false", "out=runs/dqn")["folder"])
    write(failed("runs/elsewhere") / "tracking.json", json.dumps({"run_id": "0" * 32, "sent_step": 1}))
    assert "Set MLFLOW_TRACKING_URI to its store" in clean("days=0", "yes=true")
    shutil.rmtree("runs/elsewhere")
    assert not [name for name in files_in("runs") if "chunks" in name]
    shutil.rmtree("runs/dqn")
    assert "removed its replay" in rlcli.resume(run_id, steps=48)["inexact_reason"]


@pytest.mark.parametrize("word", ["yes=perhaps", "days=-1", "what=everything", "runs=nowhere"])
def test_bad_input_is_refused_by_its_key(word):
    with pytest.raises(rlcli.UsageError, match=word.partition("=")[0]):
        command.run(compose(word, command="clean"))
