"""Credentials leave a config and its overrides for the environment."""

import os

import pytest

from rlcli.base.credentials import Marks, is_credential, redact
from rlcli.config.concealing import concealed_tree, concealed_value
from rlcli.config.overrides import parse


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """Concealing sets variables, which must not reach other tests."""
    monkeypatch.setattr(os, "environ", {"MY_TOKEN": "from-the-shell"})


@pytest.mark.parametrize(
    "word",
    [
        "env.kwargs.token=opensesame",
        "env.kwargs={login:{password:opensesame}}",
        "net.encoder.api_key=opensesame",
        "env={kwargs:{token:opensesame}}",
        "eval={env:{kwargs:{token:opensesame}}}",
        "net={encoder:{api_key:opensesame}}",
        "storage=postgresql://me:opensesame@host/db",
        "storage_url=postgresql://me:opensesame@host/db",
    ],
)
def test_an_overrides_credential_is_concealed(word):
    assert "opensesame" not in str(concealed_value(parse(word), Marks()))
    assert any("opensesame" in value for value in os.environ.values())


def test_a_credential_from_a_variable_keeps_that_variables_name():
    assert concealed_value(parse("env.kwargs.login=${oc.env:MY_TOKEN}"), Marks()) == "<from the environment: MY_TOKEN>"


@pytest.mark.parametrize("word", ["env.kwargs.size=3", "env.kwargs.size=${seed}", "name=token"])
def test_any_other_value_stays_as_it_was_typed(word):
    assert concealed_value(parse(word), Marks()) == parse(word).value


def test_a_resumes_changes_are_concealed_as_a_runs_keys_are():
    run = {"env": {"kwargs": {"token": "opensesame"}, "wrappers": {"resize": None}}}
    concealed = concealed_tree(run, Marks())
    assert "opensesame" not in str(concealed)
    assert concealed["env"]["wrappers"] == {"resize": None}
    assert concealed_tree({"changes": run}, Marks()) == {"changes": concealed}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("accessToken", "X"),
        ("AWS-Secret-Access-Key", "X"),
        ("dbpassword", "X"),
        ("db_pass", "X"),
        ("token2", "X"),
        ("token.0", "X"),
        ("headers.Authorization", "Bearer X"),
        ("credentials.user", "X"),
        ("credentials.pin", 1234),
        ("password", 7),
        ("token", 48151623),
        ("dsn", "host=db password=X user=me"),
    ],
)
def test_a_credential_is_known_whatever_its_names_style_or_its_type(key, value):
    assert is_credential(f"env.kwargs.{key}", value)


@pytest.mark.parametrize(
    ("key", "value"),
    [("eos_token", 50256), ("token_size", 4), ("tokenizer", "bert"), ("goal_key", "g"), ("compass", "north")],
)
def test_a_name_that_only_resembles_a_credentials_is_none(key, value):
    assert not is_credential(f"env.kwargs.{key}", value)


def test_a_concealed_value_is_hidden_in_messages_and_in_other_arguments():
    tree = {"env": {"kwargs": {"command": "login hunter2 now", "password": "hunter2"}}}
    assert "hunter2" not in str(concealed_tree(tree, Marks()))
    assert redact("bad login: hunter2.") == "bad login: ***."


def test_a_credential_inside_a_command_a_header_or_json_is_hidden():
    secret = "Zq81hT0pLm42xWv93kRb"
    hidden = {
        "words": ["--password", f"{secret}1"],
        "command": f"sim --token={secret}2",
        "headers": [f"Authorization: Bearer {secret}3"],
        "json": f'{{"password": "{secret}4"}}',
        "wandb_key": f"{secret}5",
        "Cookie": f"{secret}6",
        "url": f"http://127.0.0.1/a?b=1&sig={secret}7",
    }
    kept = {"obs_key": "achieved_goal", "flags": ["--tokens", "5"], "prompt": "take the token"}
    kwargs = concealed_tree({"env": {"kwargs": hidden | kept}}, Marks())["env"]["kwargs"]
    assert secret not in str(kwargs)
    assert {key: kwargs[key] for key in kept} == kept
