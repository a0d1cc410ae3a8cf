import csv
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, cli, write

from rlcli.report.compare.curves import band


def fake_run(name, env, score, steps=3, **overrides):
    config = {
        "seed": 0,
        "algo": {"name": "ppo"},
        "env": {"name": env},
        "overrides": {"env": env, "seed": name, **overrides},
    }
    write(f"runs/{name}/config.yaml", json.dumps(config))
    lines = ({"step": step, "seconds": step / 2, "eval/return": score * step / 3} for step in range(1, steps + 1))
    write(f"runs/{name}/metrics.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    if steps == 3:
        write(f"runs/{name}/result.json", '{"steps": 3}')


def table(name):
    return list(csv.DictReader(Path("out", name).read_text().splitlines()))


def test_statistics_match_hand_computed_cases():
    for index, (plain, changed) in enumerate(zip([0, 1, 2, 9], [2, 4, 6, 20], strict=True)):
        for env, scale in (("one", 1), ("two", -10)):
            fake_run(f"a{env}{index}", env, plain * scale)
            fake_run(f"b{env}{index}", env, changed * scale, net="wide")
    assert "too few to tell" in cli("compare", "runs=[runs/a*,runs/b*]", "out=out")
    lines = {(line["env"][:3], line["group"]): line for line in table("summary.csv")}
    keys = "mean", "median", "iqm", "improvement"
    assert [float(lines["one", "net=wide"][key]) for key in keys] == [8, 5, 5, 12.5 / 16]
    assert [float(lines["all", "net=wide"][key]) for key in keys] == pytest.approx([0.5] * 4)
    assert float(lines["one", "net=default"]["iqm"]) == 1.5
    assert {path.name for path in Path("out").glob("one-*")} == {
        f"one-{a}.{b}" for a in ("steps", "time") for b in ("png", "pdf")
    }


def test_a_short_run_counts_only_as_far_as_it_went():
    grid, mean, low, _ = band([np.array([[0, 10.0], [4, 4]]), np.array([[0, 5.0], [0, 0]])])
    assert (mean == np.where(grid <= 5, 2, 4)).all()
    assert (np.isnan(low) == (grid > 5)).all()


def test_odd_runs_are_skipped_or_kept_and_names_stay_text():
    fake_run("é x", "=cmd()", 3, label="<script>alert(1)</script>$\\bad$")
    fake_run("short", "=cmd()", 3, steps=1)
    write("runs/broken/config.yaml", "{")
    output = cli("compare", "runs=[runs/*]", "out=out")
    assert "Skipped runs/broken" in output
    assert "1 of the runs are unfinished" in output
    assert {line["env"] for line in table("runs.csv")} == {"'=cmd()"}
    assert "<script" not in Path("out/index.html").read_text()
    assert "matches no run" in cli("compare", "runs=[runs/é x,nowhere/*]", code=2)


def test_real_runs_compare_alike_from_folders_and_from_mlflow():
    cli(
        "train", *TINY, "tracking={mlflow:true,model:false}", "name=pair", "-m", "algo.learning_rate=0,0.01", "seed=0,1"
    )
    cli("compare", "runs=runs/pair", "out=out")
    from_folders = table("summary.csv")
    assert [(line["group"], line["runs"]) for line in from_folders] == [
        ("algo.learning_rate=0.0", "2"),
        ("algo.learning_rate=0.01", "2"),
    ]
    cli("compare", "experiment=pair", "by=algo.learning_rate", "out=out")
    assert [line["mean"] for line in table("summary.csv")] == [line["mean"] for line in from_folders]
