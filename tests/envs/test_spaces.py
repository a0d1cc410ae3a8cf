"""Nested spaces as flat arrays, and as JSON."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcli.envs import spec_json
from rlcli.envs.action_rows import Actions
from rlcli.envs.leaves import brief
from rlcli.envs.spaces import Spec

leaf_spaces = st.sampled_from(
    [
        gymnasium.spaces.Discrete(3, start=-4),
        gymnasium.spaces.MultiDiscrete([[2, 3]], start=[[1, 5]]),
        gymnasium.spaces.MultiBinary([2, 2]),
        gymnasium.spaces.Box(np.float32([-1, 3]), np.float32([9, 4])),
        gymnasium.spaces.Box(-np.inf, np.inf, ()),
        gymnasium.spaces.Box(0, 255, (2, 1), np.uint8),
    ]
)

nested_spaces = st.recursive(
    leaf_spaces,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(gymnasium.spaces.Tuple)
        | st.dictionaries(st.sampled_from("zab"), inner, min_size=1).map(gymnasium.spaces.Dict)
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(nested_spaces)
def test_any_space_survives_flattening_and_storage(space):
    spec = spec_json.from_json(spec_json.to_json(Spec(space, space)))
    assert spec == Spec(space, space)
    space.seed(0)
    sample, arrays = (
        space.sample(),
        {name: np.zeros((1, *shape), dtype) for name, (shape, dtype) in spec.inputs.items()},
    )
    spec.write(arrays, 0, sample, None)
    for copy in (spec.read(arrays, 0), spec.actions.decode(spec.actions.encode(sample))):
        np.testing.assert_allclose(*(gymnasium.spaces.flatten(space, value) for value in (copy, sample)), atol=1e-5)
    assert space.contains(spec.actions.decode(spec.actions.random(np.random.default_rng(0), None)))


@pytest.mark.parametrize(("scale", "expected"), [(True, [0, 7.5, 10]), (False, [0, 0.5, 3])])
def test_box_actions_are_scaled_on_request_and_always_clipped(scale, expected):
    actions = Actions(gymnasium.spaces.Box(0, 10, (3,)), scale)
    assert actions.decode(np.float32([-1, 0.5, 3])).tolist() == expected


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        ({"action_mask": np.int8([1, 0, 0, 1])}, [1, 0, 0, 1]),
        ({"action_mask": ([0, 1], [1, 0])}, [0, 1, 1, 0]),
        ({}, [1] * 4),
    ],
)
def test_a_mask_may_be_flat_nested_or_missing(info, expected):
    spec = Spec(gymnasium.spaces.Discrete(2), gymnasium.spaces.MultiDiscrete([2, 2]), masked=True)
    arrays = {name: np.zeros((1, *shape), dtype) for name, (shape, dtype) in spec.inputs.items()}
    spec.write(arrays, 0, 1, info)
    assert arrays["mask"][0].tolist() == expected


def test_an_empty_box_can_be_described():
    assert brief(gymnasium.spaces.Box(0, 1, (0,))) == "Box((0,), float32)"


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_action_decodes_the_same_alone_and_among_many(dtype):
    low, high = np.array([[-2, 0.1, -np.inf, 5]], dtype), np.array([[0.3, np.inf, np.inf, 5]], dtype)
    actions = Spec(gymnasium.spaces.Discrete(2), gymnasium.spaces.Box(low, high, dtype=dtype)).actions
    rows = np.random.default_rng(0).normal(size=(100, 4)).astype(np.float32)
    rows[0] = np.nan
    np.testing.assert_array_equal([actions.decode(row) for row in rows], actions.decode_each(rows), strict=True)
