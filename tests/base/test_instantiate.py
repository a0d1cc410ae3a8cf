"""From a name in a config to a call of the code that it names."""

from pathlib import Path

import pytest

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.instantiate import instantiate

OWN_MODULE = """
from rlcli import UsageError

NUMBER = 3


def echo(*positional, **keywords):
    return positional, keywords


def crash():
    raise ValueError("the motor burnt out")


def refuse():
    raise UsageError("In its own words.")


def needs_an_extra():
    raise ModuleNotFoundError(name="mujoco")


class Robot:
    make = staticmethod(echo)
"""
REFERENCE = "<from the environment: ROBOT_LOGIN>"


@pytest.fixture(autouse=True)
def own_module(working_folder):
    Path("mine.py").write_text(OWN_MODULE)
    trust.choose(REFERENCE)


def make(target, *positional, **arguments):
    trust.choose(target)
    return instantiate(target, arguments, *positional, where="part._target_", failure="The part failed.")


@pytest.mark.parametrize("path", ["mine.echo", "mine:echo", "mine:Robot.make"])
def test_a_path_is_called_with_the_callers_values_and_then_the_configs(path):
    assert make(path, 1, 2, size=3) == ((1, 2), {"size": 3})


def test_a_callable_needs_no_path_and_may_take_any_keyword():
    arguments = {"where": 1, "failure": 2, "target": 3}
    assert instantiate(dict, arguments, where="part", failure="The part failed.") == arguments


def test_credentials_are_read_at_each_call_and_stay_out_of_the_config(monkeypatch):
    arguments = {"login": REFERENCE, "servers": [{"login": REFERENCE}]}
    for value in ("first", "second"):
        monkeypatch.setenv("ROBOT_LOGIN", value)
        given = instantiate(dict, arguments, where="part", failure="The part failed.")
        assert given == {"login": value, "servers": [{"login": value}]}
    assert arguments == {"login": REFERENCE, "servers": [{"login": REFERENCE}]}


def test_a_missing_credential_names_its_variable_before_the_call(monkeypatch):
    monkeypatch.delenv("ROBOT_LOGIN", raising=False)
    with pytest.raises(UsageError, match=r"^This config keeps a credential.*Set the environment variable ROBOT_LOGIN"):
        make("mine.crash", login=REFERENCE)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("echo", r"^part\._target_='echo': should be an import path"),
        ("absent.echo", r"^part\._target_: can't import absent\. ModuleNotFoundError"),
        ("mine.ecko", r"^part\._target_: mine has no ecko\. Did you mean echo\?$"),
        ("mine.NUMBER", r"^part\._target_=mine\.NUMBER should be a function or a class"),
        ("mine.refuse", r"^In its own words\.$"),
        ("mine.needs_an_extra", r'^The part failed\. mujoco is not installed.*pip install "\.\[mujoco\]"$'),
    ],
)
def test_each_failure_is_worded(path, message):
    with pytest.raises(UsageError, match=message):
        make(path)


def test_an_unknown_argument_is_named():
    with pytest.raises(UsageError, match=r"^The part failed\. TypeError: .*unexpected keyword argument 'sped'"):
        make("mine.crash", sped=1)


def test_a_crash_shows_the_users_frames_and_not_rlclis():
    with pytest.raises(UsageError, match=r"^The part failed\. ValueError: the motor burnt out\n.*mine\.py") as caught:
        make("mine.crash")
    assert "instantiate.py" not in str(caught.value)
