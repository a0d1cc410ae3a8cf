"""Keys are checked by name, except under the sections that the schemas mark as open."""

import re

import pytest

import rlcli
from rlcli.config.keys import ARGUMENT_KEYS, OPEN_KEYS, check_keys

KNOWN = {"seed": 0, "algo": {"_target_": "rlcli.algos.ppo.PPO", "gamma": 0.9}, "env": {"id": None, "kwargs": {}}}


def test_the_marks_name_every_open_section_and_every_holder_of_credentials():
    arguments_of_users_code = {"env.kwargs", "env.wrappers", "env.reset_options", "callbacks", "eval.env"}
    assert set(OPEN_KEYS) >= arguments_of_users_code | {"space", "sampler", "pruner"}
    assert set(ARGUMENT_KEYS) >= arguments_of_users_code | {"net.encoder", "storage"}


def test_an_open_section_takes_any_key():
    check_keys({"env": {"kwargs": {"anything": {"at": "all"}}}}, KNOWN)


def test_only_a_users_algorithm_takes_keys_that_its_file_lacks():
    check_keys({"algo": {"mine": 1}}, KNOWN | {"algo": {"_target_": "mine.Algo"}})
    with pytest.raises(rlcli.UsageError, match=r"Unknown key algo\.mine"):
        check_keys({"algo": {"mine": 1}}, KNOWN)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sead": 1}, "Did you mean seed?"),
        ({"gamma": 1}, "Did you mean algo.gamma?"),
        ({"algo": {"gama": 1}}, "Did you mean gamma?"),
        ({"env": 5}, "env should hold keys of its own"),
    ],
)
def test_a_wrong_key_is_refused_with_a_hint(values, message):
    with pytest.raises(rlcli.UsageError, match=re.escape(message)):
        check_keys(values, KNOWN)
