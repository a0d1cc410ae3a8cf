"""Runs and their metrics as pandas tables, from the runs that the first release stored."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import read, rows, write

from rlcli.api import results
from rlcli.base.errors import UsageError
from rlcli.cli.command import Invocation, load_command
from rlcli.run.folders import claimed

STORED = Path(__file__).parents[1] / "format_1"


@pytest.fixture(autouse=True)
def stored_runs():
    shutil.copytree(STORED, "runs")


def test_runs_have_their_results_and_configs():
    found = results.runs().set_index("algo")
    assert sorted(found.run) == [str(Path("runs/dqn")), str(Path("runs/ppo_lstm"))]
    dqn = found.loc["dqn"]
    assert (dqn["state"], dqn["steps"], dqn["best.score"], dqn["config.algo.buffer_size"]) == ("finished", 64, 9, 200)
    assert len(results.runs(["runs/d*", Path("runs/dqn")])) == 1
    shutil.rmtree("runs")
    assert results.runs().query("state == 'finished'").empty


@pytest.mark.parametrize(
    ("ref", "folder"),
    [
        ("runs/dqn", "runs/dqn"),
        ("runs/dqn/checkpoints/best", "runs/dqn"),
        ("runs/study", "runs/study/trials/holdout-1-1435191559"),
    ],
)
def test_metrics_are_the_rows_of_the_run_behind_a_ref(ref, folder):
    pd.testing.assert_frame_equal(results.metrics(ref), pd.DataFrame(rows(folder)))


def test_half_a_row_is_left_out_and_a_broken_one_is_named():
    write("runs/dqn/metrics.jsonl", '{"step": 1, "a": NaN}\n{"step": 2, "b": 3}\n{"step": 3, "a')
    assert list(results.metrics("runs/dqn").step) == [1, 2]
    write("runs/dqn/metrics.jsonl", '{"step": "one"}\n')
    with pytest.raises(UsageError, match=r"Can't read .*metrics\.jsonl"):
        results.metrics("runs/dqn")


def test_a_policy_alone_has_no_metrics():
    shutil.copytree("runs/dqn/checkpoints/best", "policy")
    with pytest.raises(UsageError, match="holds a policy alone"):
        results.metrics("policy")


def test_the_listing_tells_a_running_run_from_a_stopped_one_and_survives_odd_folders(capsys):
    def listed():
        load_command("list").run(Invocation({}, [], None, "runs"))
        return {line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines()}

    write("runs/broken/config.yaml", "{")
    Path("runs/loop").symlink_to(Path("runs").absolute())
    score = f"{read('runs/dqn/result.json')['return_mean']:g}"
    assert listed()["runs/dqn"] == ["dqn", "CartPole-v1", "0", "64", score, "finished"]
    Path("runs/dqn/result.json").unlink()
    with claimed(Path("runs/dqn")):
        assert listed()["runs/dqn"][-1] == "running"
    assert listed()["runs/dqn"][-2:] == ["64", "unfinished"]
    assert listed().keys() == {"run", "runs/dqn", "runs/ppo_lstm"}
