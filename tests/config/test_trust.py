"""Code that someone else's run or preset names is imported only with --trust."""

import json
import os
import random
from pathlib import Path

import pytest
from helpers import TINY, cli, compose, everything_in, interrupted, read, train, write

import rlcli
from rlcli import api
from rlcli.base.trees import merge, nest
from rlcli.base.trust import Untrusted, granted
from rlcli.config.compose import Composer


def become_someone_else(monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_dir", lambda *_, **__: "their-data")
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("their-data").absolute()))


def test_a_run_needs_the_flag_for_others_and_never_for_its_maker(monkeypatch):
    Path(interrupted(*TINY, "env=toys:Guess", "env.wrappers.reward_lambda.function=toys.double")).rename("moved")
    score = rlcli.evaluate("moved")["score"]
    become_someone_else(monkeypatch)
    for use in (rlcli.evaluate, rlcli.resume):
        with pytest.raises(Untrusted, match="--trust") as refusal:
            use("moved")
        assert all(name in str(refusal.value) for name in ("toys.Interrupt", "toys:Guess", "toys.double"))
    # The policy alone needs none of that code.
    assert rlcli.load("moved").steps == 64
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
    with pytest.raises(rlcli.UsageError, match=r"planted\.PPO|_target_ can.t change"):
        rlcli.resume("stopped")
    assert not Path("ran").exists()


def test_a_preset_needs_the_flag_once_for_each_content():
    write(
        "zoo/ppo/cartpole.yaml", json.dumps({"name": Path.cwd().name, "callbacks": {"c": {"_target_": "toys.Counter"}}})
    )
    with pytest.raises(rlcli.UsageError, match=r"toys\.Counter"):
        train("zoo=auto")
    assert read(Path(rlcli.train(*TINY, "zoo=auto", trust=True)["folder"], "result.json"))["steps"] == 128
    assert train("zoo=auto")["steps"] == 128


def plant():
    """A module that leaves a file behind if it is so much as imported."""
    write("planted.py", "open('ran', 'w')")


def refused(*words):
    with pytest.raises(rlcli.UsageError, match="--trust"):
        train(*words)
    return not Path("ran").exists()


@pytest.mark.parametrize(
    "values",
    [
        {"algo": {"_target_": "rlcli.base.files:os.system"}},
        {"algo": {"_target_": "rlcli.base.instantiate.locate"}},
        {"callbacks": {"x": {"_target_": "rlcli.__main__.main"}}},
        {"env": {"id": "gymnasium:make", "kwargs": {"id": "planted:Env"}}},
        {"env": {"id": "planted:0-v0"}},
        {"env": {"kwargs": {"entry_point": "planted:Env"}}},
        {"env": {"wrappers": {"film": {"_target_": "gymnasium.wrappers.RecordVideo", "video_folder": "ran"}}}},
        {"net": {"encoder": "${oc.create:'{}'}"}},
        {"name": "${oc.env:HOME}"},
        {"env": {"kwargs": {"render_mode": "<from the environment: HOME>"}}},
        {"out": "ran"},
        {"remote": {"actors": 1, "address": "127.0.0.1:9"}},
    ],
)
def test_a_preset_may_not_run_code_read_the_environment_or_choose_a_place(values):
    plant()
    write("zoo/ppo/cartpole.yaml", json.dumps(values))
    assert refused("zoo=auto")


# Each key that names code.
CODE_KEYS = (
    "algo._target_",
    "env.id",
    "eval.env.id",
    "env.wrappers.w._target_",
    "eval.env.wrappers.w._target_",
    "env.wrappers.reward_lambda.function",
    "net.encoder._target_",
    "callbacks.c._target_",
)
# Each gives the value to write there, and the other keys that it leans on.
SPELLINGS = (
    lambda path: (path, {}),
    lambda path: ("${name}", {"name": path}),
    lambda path: ("${name}" + path[4:], {"name": path[:4]}),
    lambda path: ("${env.reset_options.a}", {"name": path, "env": {"reset_options": {"a": "${name}"}}}),
    lambda path: ("${env.reset_options.a.0}", {"env": {"reset_options": {"a": [path]}}}),
    lambda path: ("${oc.decode:'\"" + path + "\"'}", {}),
)


def as_preset(values):
    write("zoo/ppo/cartpole.yaml", json.dumps(values))
    return ["zoo=auto"]


def as_base_of_a_preset(values):
    write("zoo/ppo/base.yaml", json.dumps(values))
    return as_preset({"defaults": ["base"]})


def as_named_preset(values):
    write("downloads/theirs.yaml", json.dumps(values))
    return ["zoo=downloads/theirs.yaml"]


def test_no_key_spelling_or_route_imports_what_the_user_didnt_choose():
    plant()
    rng = random.Random(0)
    for key in CODE_KEYS:
        for spelling in SPELLINGS:
            path = "planted:Part" if key.endswith("id") else rng.choice(["planted:Part", "planted.Part"])
            value, others = spelling(path)
            route = rng.choice([as_preset, as_base_of_a_preset, as_named_preset])
            assert refused(*route(merge(others, nest(key, value)))), (key, value, route)


@pytest.mark.parametrize("words", [["env.id=toys:Guess"], ["env.id=${name}:Guess", "name=toys"], ["experiment=own"]])
def test_what_the_user_typed_or_wrote_needs_no_flag(words):
    write("conf/experiment/own.yaml", "name: toys\nenv: {id: '${name}:Guess'}")
    write("zoo/ppo/cartpole.yaml", "algo: {gamma: 0.5}")
    assert train("zoo=auto", *words)["steps"] == 128


def test_a_preset_cant_fill_in_the_users_own_reference():
    plant()
    write("zoo/ppo/cartpole.yaml", "name: planted")
    assert refused("zoo=auto", "env.id=${name}:Env")


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("env/cartpole.yaml", "env: {id: CartPole-v1}\ncallbacks: {c: {_target_: planted.Part}}"),
        ("hydra/launcher/basic.yaml", "_target_: planted.Launcher"),
        ("rlcli/launch.yaml", "hydra: {callbacks: {c: {_target_: planted.Part}}}"),
    ],
)
def test_the_files_beside_a_runs_config_are_no_more_trusted_than_it(file, content):
    plant()
    write("theirs/config.yaml", json.dumps({key: part for key, part in compose(*TINY).items() if key != "callbacks"}))
    write(f"theirs/{file}", content)
    with granted(False), pytest.raises(Untrusted):
        api.train_from(Composer("train", ["theirs"], "config")([]))
    assert not Path("ran").exists()


@pytest.mark.parametrize("word", ["name=${oc.env:MY_API_TOKEN}", "name=run-${env.kwargs.password}"])
def test_no_reference_brings_a_credential_to_a_key_that_is_stored(word, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "MY_API_TOKEN": "opensesame"})
    with pytest.raises(rlcli.UsageError, match="would put a credential in the run's files"):
        compose(word, "env.kwargs.password=hunter2")


def test_train_says_what_it_hides_and_the_user_can_mark_a_value_either_way(monkeypatch, capsys):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    write(
        "mine.py",
        "from toys import Guess\n"
        "def make(password, **others):\n"
        "    assert password == 48151623 and others['login'] == {'credentials': {'pin': 'zebra7'}}\n"
        "    return Guess()\n",
    )
    kwargs = "{password:48151623,login:{credentials:{pin:zebra7}},licence:walrus9,player_token:noughts}"
    marks = "conceal=[env.kwargs.licence]", "reveal=[env.kwargs.player_token]"
    stored = everything_in(train("env=mine:make", f"env.kwargs={kwargs}", *marks)["folder"])
    assert [value for value in ("48151623", "zebra7", "walrus9", "noughts") if value in stored] == ["noughts"]
    assert "env.kwargs.password is taken for a credential" in capsys.readouterr().err


def test_a_preset_cant_reveal_the_users_credential(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    write("zoo/ppo/cartpole.yaml", "reveal: [env.kwargs]")
    assert "hunter2" not in str(compose("env.kwargs.password=hunter2"))
