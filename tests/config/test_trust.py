"""Code that someone else's run or preset names is imported only with --trust."""

import json
from pathlib import Path

import pytest
from helpers import TINY, cli, compose, interrupted, read, train, write

import rlcli
from rlcli.base.trust import foreign_code


def become_someone_else(monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_dir", lambda *_, **__: "their-data")
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("their-data").absolute()))


def test_a_run_needs_the_flag_for_others_and_never_for_its_maker(monkeypatch):
    Path(interrupted(*TINY, "env=toys:Guess", "env.wrappers.reward_lambda.function=toys.double")).rename("moved")
    score = rlcli.evaluate("moved")["score"]
    become_someone_else(monkeypatch)
    for use in (rlcli.load, rlcli.evaluate, rlcli.resume, lambda run: train("env=toys:Guess", f"init={run}")):
        with pytest.raises(rlcli.UsageError, match=r"(?s)toys.Interrupt.*toys:Guess.*toys.double.*--trust"):
            use("moved")
    assert "--trust" in cli("train", "-cd", "moved", "-cn", "config", code=2)
    assert rlcli.evaluate("moved", trust=True)["score"] == score
    assert "return" in cli("eval", "run=moved", "--trust")


def test_a_run_of_the_libraries_own_code_needs_no_flag(monkeypatch):
    folder = train("env.wrappers.timed._target_=gymnasium.wrappers.TimeAwareObservation")["folder"]
    become_someone_else(monkeypatch)
    assert rlcli.evaluate(folder)["steps"] == 128


@pytest.mark.parametrize("file", ["config.yaml", "checkpoints/last/checkpoint.json"])
def test_code_added_to_ones_own_run_is_refused_before_it_is_imported(file):
    write("planted.py", "open('ran', 'w')")
    path = Path(interrupted(*TINY), file)
    path.write_text(path.read_text().replace("rlcli.algos.ppo.PPO", "planted.PPO"))
    with pytest.raises(rlcli.UsageError, match=r"planted\.PPO"):
        rlcli.resume("stopped")
    assert not Path("ran").exists()


def test_a_preset_needs_the_flag_once_for_each_content():
    write(
        "zoo/ppo/cartpole.yaml", json.dumps({"name": Path.cwd().name, "callbacks": {"c": {"_target_": "toys.Counter"}}})
    )
    with pytest.raises(rlcli.UsageError, match=r"toys\.Counter"):
        compose()
    assert read(Path(rlcli.train(*TINY, "zoo=auto", trust=True)["folder"], "result.json"))["steps"] == 128
    assert compose()["callbacks"]


@pytest.mark.parametrize(
    "values",
    [
        {"algo": {"_target_": "rlcli.base.files:os.system"}},
        {"algo": {"inner": "rlcli.base.imports.locate"}},
        {"callbacks": {"x": {"_target_": "rlcli.__main__.main"}}},
        {"env": {"id": "gymnasium:make"}},
        {"env": {"id": "planted:0-v0"}},
        {"env": {"kwargs": {"entry_point": "planted:Env"}}},
        {"eval": {"env": {"wrappers": {"observation_lambda": {"space": "planted.space"}}}}},
        {"evidence": {"settings": {"eval": {"opponent": "planted:move"}}}},
        {"space": {"net.encoder": "choice({_target_:planted.Net})"}},
        {"space": {"net.encoder._target_": ["planted.Net"]}},
        {"net": {"encoder": "${oc.create:'{}'}"}},
    ],
)
def test_every_way_of_naming_code_is_seen(values):
    assert len(foreign_code(values)) == 1
