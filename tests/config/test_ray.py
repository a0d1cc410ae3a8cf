"""Jobs and actors on a Ray cluster, which is confined to a network namespace of its own."""

import subprocess
import uuid
from pathlib import Path

import pytest
import services
from helpers import QUIET, RLCLI, cli, everything_in, needing, read, rows, wait_for, write
from own_files import OWN, hashes, write_own_files

import rlcli

pytestmark = pytest.mark.xdist_group("ray")
IMPALA = "train", *QUIET, "algo=impala", f"remote.address={services.RayCluster.address}", "out=run"
LAUNCHER = "hydra/launcher=ray", f"hydra.launcher.ray.init.address={services.RayCluster.address}"


@pytest.fixture(scope="module")
def head():
    with needing(services.ray_cluster(cpus=2)) as cluster:
        yield cluster


@pytest.fixture
def cluster(head, monkeypatch):
    """With a second node, which can't see the working folder."""
    (folder := head.unshared / uuid.uuid4().hex[:8]).mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    head.node = head.start(2, '--resources={"far": 2}')
    yield head
    services.kill_tree(head.node)


def test_a_launched_run_equals_a_local_one_on_a_node_with_no_shared_disk(cluster):
    write_own_files()
    write("mine.py", "import toys\ndef Guess(token):\n    assert token[::-1] == 'emasesnepo'\n    return toys.Guess()")
    words = *OWN, "env.kwargs.token=opensesame"
    output = cli("train", *words, *LAUNCHER, "+hydra.launcher.ray.remote.resources={far:1}", inside=cluster.inside)
    assert "rlcli-work" in output
    assert hashes(cluster.home / "rlcli-work") == {rlcli.train(*words, out="local")["weights_sha256"]}
    assert "opensesame" not in output + everything_in(cluster.home)


@pytest.mark.slow
def test_impala_outlives_a_lost_node(cluster):
    write("mine.py", "from toys import Guess\n")
    words = (
        "env=mine:Guess",
        "net=gru",
        "remote.actors=2",
        "steps=1e9",
        # Moving statistics would count as lag.
        "algo.standardize_obs=false",
        "log.every=128",
        "callbacks.s._target_=toys.StopOnFile",
    )
    with Path(".log").open("w") as log:
        process = subprocess.Popen([*cluster.inside, *RLCLI, *IMPALA, *words], stderr=log)
    wait_for(
        lambda: Path("run/metrics.jsonl").is_file() and Path("run/metrics.jsonl").read_text().count("\n") > 50, process
    )
    services.kill_tree(cluster.node)
    wait_for(lambda: "an actor was lost" in Path(".log").read_text(), process)
    before = Path("run/metrics.jsonl").stat().st_size
    wait_for(lambda: Path("run/metrics.jsonl").stat().st_size > before + 5000, process)
    Path("stop").touch()
    assert process.wait() == 0
    assert "gives up exactness" in Path(".log").read_text()
    assert (read("run/result.json")["exact"], read("run/result.json")["return_mean"]) == (False, 5)
    assert any(abs(row["algo/actor_lag_kl"]) > 1e-6 for row in rows("run"))


@pytest.mark.slow
def test_an_env_that_fails_on_an_actor_is_named(head):
    words = "env=toys:Faulty", "env.kwargs={fault:reward,after:40}", "remote.actors=1"
    assert "NaN in its reward" in cli(*IMPALA, *words, inside=head.inside, code=1)


@pytest.mark.parametrize("words", [(*IMPALA, "remote.actors=1"), ("train", *LAUNCHER)])
def test_an_unreachable_cluster_is_named(words):
    address = f"127.0.0.1:{services.free_port()}"
    words = [word.replace(services.RayCluster.address, address) for word in words]
    assert f"Can't reach the Ray cluster at {address}" in cli(*words, code=2)
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_a_study_runs_its_workers_on_ray(head):
    write_own_files()
    study = "trials=3", "workers=2", "holdout_seeds=2", "finalists=1", "out=study"
    cli("tune", *OWN, *study, *LAUNCHER, inside=head.inside)
    assert read("study/result.json")["trials"] == {"COMPLETE": 3}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [11, 12, 13])
def test_impala_learns_cartpole_on_remote_actors(cluster, seed):
    cli(*IMPALA, "env=cartpole", "remote.actors=2", "eval.episodes=20", f"seed={seed}", inside=cluster.inside)
    print(score := read("run/result.json")["return_mean"])
    assert score >= 475
