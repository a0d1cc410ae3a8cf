"""The Python expressions in RL Zoo's files are read, and never run."""

from pathlib import Path

import pytest

from rlcli.zoo.rl_zoo.literals import Refusal, parse


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (
            "dict(log_std_init=-2, net_arch=dict(pi=[8], vf=(4, 4)))",
            {"log_std_init": -2, "net_arch": {"pi": [8], "vf": [4, 4]}},
        ),
        (" {'norm_obs': True, 'eps': 1e-5}\n", {"norm_obs": True, "eps": 1e-5}),
        (
            "dict(activation_fn=torch.nn.ReLU, optimizer_class=Adam)",
            {"activation_fn": "ReLU", "optimizer_class": "Adam"},
        ),
        ({"already": "parsed"}, {"already": "parsed"}),
    ],
)
def test_plain_values_and_names_are_read(written, value):
    assert parse(written, "policy_kwargs") == value


@pytest.mark.parametrize(
    "written", ["open('ran', 'w')", "dict(a=open('ran', 'w').name)", "dict(**other)", "{**other}", "[8] * 2", "dict(a="]
)
def test_anything_else_is_refused_by_its_key(written):
    with pytest.raises(Refusal, match="policy_kwargs holds code that is not a plain value"):
        parse(written, "policy_kwargs")
    assert not Path("ran").exists()
