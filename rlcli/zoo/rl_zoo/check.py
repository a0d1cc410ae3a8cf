"""Setting up a preset's run, as `rlcli train` would, before anything is said of it."""

import warnings

import numpy as np
from gymnasium import spaces

from rlcli.algos.recipe import Recipe
from rlcli.base.errors import RlcliError, UsageError
from rlcli.base.settings import validate
from rlcli.base.trees import Tree, merge
from rlcli.envs.config import EnvConfig
from rlcli.envs.make import make_base
from rlcli.envs.wrappers.stack import layers_of
from rlcli.nets.policy import Policy
from rlcli.run.config import RunConfig
from rlcli.run.setup import prepare
from rlcli.zoo.rl_zoo.draft import Draft

# None of these changes whether the parts fit together, and they spare the time and memory of a real start.
_QUICK = {"device": "cpu", "engine": "eager", "threads": 1, "net": {"orthogonal_init": False}}
_MAX_REPLAY = 100_000


class Unavailable(Exception):
    """The env can't be made here, through no fault of the entry's."""


def check_values(tree: Tree) -> None:
    """Raise unless it is a valid config. This needs no env."""
    config = validate(RunConfig, tree)
    Recipe.of(config.algo)
    layers_of(config.env.wrappers, training=True)


def check_on_env(tree: Tree, draft: Draft) -> list[str]:
    """Raise unless the run can start. Adds the differences that only the env shows, and returns its warnings."""
    tree = merge(tree, _QUICK)
    if "buffer_size" in tree["algo"]:
        tree["algo"]["buffer_size"] = min(int(float(tree["algo"]["buffer_size"])), _MAX_REPLAY)
    with warnings.catch_warnings(action="ignore"):
        try:
            setup = prepare(tree)
        except RlcliError as error:
            if not _can_make(tree["env"]):
                raise Unavailable(str(error)) from error
            raise
    policy = setup.learners[0].policy
    if policy.preprocessor.has_images:
        draft.differences += draft.with_images
    if policy.spec.masked:
        draft.differences.append("the env's action masks are obeyed, which Stable-Baselines3 ignores")
    draft.differences += _differences_in_reading(policy, tree)
    return list(setup.layout.warnings)


def _can_make(env: Tree) -> bool:
    """Whether the env can be made at all, with the entry's arguments or without them."""
    without_arguments: Tree = env | {"kwargs": {}}
    for variant in (env, without_arguments):
        try:
            make_base(validate(EnvConfig, variant)).close()
        except UsageError:
            continue
        return True
    # This class is always at hand, but needs its game.
    return bool(env["id"] == "rlcli.envs.atari:Atari")


def _differences_in_reading(policy: Policy, tree: Tree) -> list[str]:
    """Stable-Baselines3 takes only bytes from 0 to 255 on three axes for an image, and scales nothing else."""
    uses_cnn, is_standardized = tree["net"]["encoder"] != "mlp", tree["algo"]["standardize_obs"]
    differences = []
    for name, leaf in policy.spec.leaves.items():
        if not isinstance(leaf.space, spaces.Box):
            continue
        largest_byte = int(leaf.space.high.max()) if leaf.dtype == np.uint8 else 0
        is_their_image = len(leaf.shape) == 3 and largest_byte == 255
        is_our_image = len(policy.preprocessor.shapes[name]) == 3
        if is_our_image and not is_their_image and len(policy.spec.leaves) > 1:
            differences.append(f"{name} goes through a CNN instead of being flattened")
        elif uses_cnn and is_their_image and not is_our_image:
            differences.append(f"{name} is flattened instead of going through a CNN")
        elif largest_byte > 1 and not (is_their_image or is_our_image or is_standardized):
            differences.append(f"{name}, which holds bytes, is divided by {largest_byte}")
    return differences
