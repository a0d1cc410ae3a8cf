"""Credentials leave a config and its overrides for the environment."""

import os

import pytest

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
    assert "opensesame" not in str(concealed_value(parse(word)))
    assert any("opensesame" in value for value in os.environ.values())


def test_a_credential_from_a_variable_keeps_that_variables_name():
    assert concealed_value(parse("env.kwargs.login=${oc.env:MY_TOKEN}")) == "<from the environment: MY_TOKEN>"


@pytest.mark.parametrize("word", ["env.kwargs.size=3", "env.kwargs.size=${seed}", "name=token"])
def test_any_other_value_stays_as_it_was_typed(word):
    assert concealed_value(parse(word)) == parse(word).value


def test_a_resumes_changes_are_concealed_as_a_runs_keys_are():
    run = {"env": {"kwargs": {"token": "opensesame"}, "wrappers": {"resize": None}}}
    concealed = concealed_tree(run)
    assert "opensesame" not in str(concealed)
    assert concealed["env"]["wrappers"] == {"resize": None}
    assert concealed_tree({"changes": run}) == {"changes": concealed}
