"""Nested mappings of config values."""

import pytest

from rlcli.base.errors import UsageError
from rlcli.base.trees import difference, discard, flatten, is_under, merge, nest, select


def test_mappings_merge_and_all_else_replaces():
    base = {"net": {"hidden": [1, 2], "memory": "gru", "encoder": "auto"}, "seed": 0}
    layer = {"net": {"hidden": [3], "memory": None, "encoder": {"width": 4}}}
    merged = merge(base, layer)
    assert merged == {"net": {"hidden": [3], "memory": None, "encoder": {"width": 4}}, "seed": 0}
    merged["net"]["hidden"].append(9)
    assert (base["net"]["hidden"], layer["net"]["hidden"]) == ([1, 2], [3])


def test_in_a_stack_null_removes_an_entry_or_all_of_them():
    base = {"callbacks": {"video": {"every": 1}, "stop": {}}}
    assert merge(base, {"callbacks": {"video": None}}) == {"callbacks": {"stop": {}}}
    assert merge(base, {"callbacks": None}) == {"callbacks": {}}
    with pytest.raises(UsageError, match=r"callbacks\.vidoe is null.*Did you mean video\?"):
        merge(base, {"callbacks": {"vidoe": None}})


def test_a_difference_holds_only_what_changed_and_merges_back():
    base = {"seed": 0, "env": {"n_envs": 1, "wrappers": {"resize": {"width": 8, "height": 8}, "clip_reward": {}}}}
    tree = {"seed": 0, "env": {"n_envs": 1, "wrappers": {"resize": {"width": 4, "height": 8}, "frame_stack": {}}}}
    layer = difference(tree, base)
    assert layer == {"env": {"wrappers": {"resize": {"width": 4}, "clip_reward": None, "frame_stack": {}}}}
    assert merge(base, layer) == tree


def test_dotted_keys_nest_flatten_select_and_discard():
    tree = merge(nest("a.b.c", 1), nest("a.empty", {}))
    assert flatten(tree) == {"a.b.c": 1, "a.empty": {}}
    assert (select(tree, "a.b"), select(tree, "a.b.c.d", "none"), select(tree, "x")) == ({"c": 1}, "none", None)
    for key in ("a.b.c", "a.absent.c"):
        discard(tree, key)
    assert tree == {"a": {"b": {}, "empty": {}}}


def test_a_key_is_under_whole_names_only():
    assert is_under("eval", ["eval"])
    assert is_under("eval.env.id", ["log", "eval"])
    assert not is_under("evaluation", ["eval"])
    assert not is_under("eval", ["eval.env"])
