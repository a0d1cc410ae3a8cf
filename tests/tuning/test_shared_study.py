"""Studies that several hosts share through a database, and workers on Hydra's launchers."""

import subprocess
from pathlib import Path

import psutil
import pytest
import services
from helpers import RLCLI, TINY, cli, everything_in, needing, read, wait_for, write

from rlcli.tuning.storage import Database

pytestmark = pytest.mark.xdist_group("postgres")
STUDY = "tune", *(word for word in TINY if word != "zoo=none"), "env=toys:Guess", "space=none", "confirm_seeds=1"
RATES = "+space.algo.learning_rate=tag(log,interval(3e-3,2e-2))"


@pytest.fixture(scope="module")
def url():
    with needing(services.postgres()) as url:
        yield url


def test_hosts_share_a_budget_rerun_a_dead_ones_trial_and_publish_once(url):
    """Each host has a folder of its own, so the killed host's trial starts again elsewhere, at the same point."""
    words = *STUDY, RATES, f"storage={url}", "workers=1", "trials=8", "steps=512", "holdout_seeds=7", "seed=1"
    words += "eval.episodes=6", "eval.deterministic=false", "checkpoint.every=64", "holdout_draw=0"

    def host(name):
        write(f"{name}/zoo/ppo/toys_Guess.yaml", "algo: {learning_rate: 1e-9, gamma: 0.5}\n")
        with Path(name, "log").open("w") as log:
            return subprocess.Popen([*RLCLI, *words], cwd=name, stdout=log, stderr=log)

    doomed = host("doomed")
    wait_for(lambda: list(Path("doomed").glob("runs/*/trials/search-2-*/checkpoints")), doomed)
    services.kill_tree(doomed.pid)
    doomed.wait()
    (left,) = (trial for trial in Database(url, "ppo-toys:Guess").optuna.trials if trial.state.name == "RUNNING")
    assert [process.wait() for process in (host("one"), host("two"))] == [0, 0], everything_in(".")[-3000:]

    trials = Database(url, "ppo-toys:Guess").optuna.trials
    assert [trial.state.name for trial in trials] == ["COMPLETE"] * 8
    assert len({str(trial.params) for trial in trials}) == 8
    assert (trials[left.number].params, trials[left.number].user_attrs["attempts"]) == (left.params, 2)
    results = [read(path) for path in Path().glob("*/runs/*/result.json")]
    assert sorted((result["improved"], bool(result["published"])) for result in results) == [
        (True, False),
        (True, True),
    ]
    assert sum("evidence" in path.read_text() for path in Path().glob("*/zoo/ppo/*.yaml")) == 1
    assert services.PASSWORD not in everything_in(".")


@pytest.mark.slow
def test_workers_run_on_a_launcher(url):
    words = *STUDY, RATES, f"storage={url}", "study=launched", "trials=3", "workers=2", "holdout_seeds=2"
    output = cli(*words, "hydra/launcher=submitit_local")
    assert read("runs/tune-launched/result.json")["trials"] == {"COMPLETE": 3}
    assert len(list(Path("runs/.launches").rglob("*_result.pkl"))) == 2
    assert services.PASSWORD not in output + everything_in(".")
    assert "made with another env" in cli(*words, "env=toys:Toy", "out=elsewhere", code=2)


@pytest.mark.slow
def test_stopping_a_study_on_joblib_leaves_no_worker_and_it_continues():
    words = *STUDY, RATES, "trials=12", "workers=2", "holdout_seeds=2", "out=study", "hydra/launcher=joblib"
    process = subprocess.Popen([*RLCLI, *words, "steps=1000"])
    wait_for(lambda: list(Path("study/trials").glob("search-3-*")), process)
    helpers = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    assert process.wait() == 143
    assert not psutil.wait_procs(helpers, timeout=20)[1]
    cli(*words, "steps=1000")
    assert read("study/result.json")["trials"] == {"COMPLETE": 12}


@pytest.mark.slow
def test_a_database_that_cant_be_used_is_named_without_its_password(url):
    closed = f"127.0.0.1:{services.free_port()}"
    for storage, message in (
        (f"postgresql://me:hunter/2@{closed}/studies", f"the database at {closed}/studies"),
        (url.replace(services.PASSWORD, "hunter2"), "password authentication failed"),
        ("mysql://me:hunter2@127.0.0.1/studies", "storage should be postgresql://"),
    ):
        output = cli(*STUDY, RATES, f"storage={storage}", code=2)
        assert message in output
        assert "hunter" not in output
    assert not list(Path().iterdir())
