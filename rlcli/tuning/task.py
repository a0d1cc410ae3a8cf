"""One task for all trials: a search over the env changes training, and each trial is scored as the baseline is."""

import gymnasium

from rlcli.base.errors import UsageError
from rlcli.base.instantiate import locate
from rlcli.base.trees import ABSENT, Tree, difference, is_under, merge
from rlcli.envs.wrappers.stack import Layer, layers_of

# The keys of `env` that say which game is played.
GAME_KEYS = "env.name", "env.id", "env.api", "env.competitive"

# They prepare the policy's input or read its output, so a policy can be scored only with those it was trained with.
_POLICY_WRAPPERS = {
    *("resize", "crop", "color_reduction", "dtype", "normalize_obs", "reshape", "flatten", "max_observation"),
    *("frame_stack", "agent_indicator", "pad_observations", "black_death", "observation_lambda"),
    *("clip_actions", "rescale_action", "pad_action_space", "action_lambda"),
}
_POLICY_CLASSES = gymnasium.ObservationWrapper, gymnasium.ActionWrapper, gymnasium.wrappers.FrameStackObservation
# These descend from them too, but make the game harder.
_HANDICAPS = gymnasium.wrappers.DelayObservation, gymnasium.wrappers.StickyAction


def scored_as(baseline: Tree, trial: Tree) -> Tree:
    """`trial`, with the `eval` section that scores it on the baseline's task."""
    trial = trial | {"eval": baseline["eval"]}
    wanted, own = _evaluation_env(baseline), _evaluation_env(trial)
    env = own | {key: wanted[key] for key in ("id", "api", "kwargs", "reset_options")}
    if own["wrappers"] != wanted["wrappers"] or list(own["wrappers"]) != list(wanted["wrappers"]):
        env["wrappers"] = _stack_for_scoring(wanted["wrappers"], own["wrappers"])
    changes = baseline["eval"]["env"] if env == own else difference(env, _training_env(trial), removed=ABSENT)
    competitive = _competitive(baseline)
    if _competitive(trial) != competitive:
        changes = changes | {"competitive": competitive}
    return trial | {"eval": baseline["eval"] | {"env": changes}}


def changes_training_only(key: str, baseline: Tree) -> bool:
    """Whether the evaluation keeps the baseline's value of a searched key."""
    if not key.startswith("env.wrappers."):
        return is_under(key, ("env.kwargs", "env.reset_options"))
    name = key.split(".")[2]
    stack = {name: {}} | _training_env(baseline)["wrappers"]
    try:
        return name in _task_wrappers(stack)
    except UsageError:
        # Only a trial's own values say which wrapper this is.
        return False


def _training_env(config: Tree) -> Tree:
    """The `env` section, with every wrapper written as a mapping."""
    wrappers = config["env"]["wrappers"]
    for name, entry in wrappers.items():
        if entry is not True and not isinstance(entry, dict):
            raise UsageError(f"env.wrappers.{name}={entry!r}: should be the wrapper's arguments, or null for none.")
    env: Tree = config["env"] | {"wrappers": {name: {} if entry is True else entry for name, entry in wrappers.items()}}
    return env


def _evaluation_env(config: Tree) -> Tree:
    return _training_env({"env": merge(_training_env(config), config["eval"]["env"], "env")})


def _competitive(config: Tree) -> bool | None:
    """Self-play makes a game competitive where `env` leaves that open."""
    competitive: bool | None = _evaluation_env(config)["competitive"]
    if competitive is None and (config["selfplay"] is not None or config["eval"]["opponent"] != "random"):
        return True
    return competitive


def _stack_for_scoring(baseline: Tree, trial: Tree) -> Tree:
    """The baseline's wrappers where they shape the task, and the trial's where they serve its policy."""
    required, unwanted = _task_wrappers(baseline), _task_wrappers(trial)
    stack = {}
    for name, entry in trial.items():
        if name in required:
            stack[name] = baseline[name]
        elif name not in unwanted:
            stack[name] = entry
    # A merge puts a wrapper that the trial lacks last, so `before` takes it back to its place.
    order = [layer.name for layer in layers_of(baseline, training=False)]
    shared = list(stack)
    for name in required:
        if name not in stack:
            followers = [later for later in order[order.index(name) :] if later in shared]
            entry = {key: value for key, value in baseline[name].items() if key != "before"}
            stack[name] = entry | {"before": followers[0]} if followers else entry
    if _task_wrappers(stack) != required:
        raise UsageError(f"env.wrappers: to be scored as the baseline is, keep the order {', '.join(required)}.")
    return stack


def _task_wrappers(stack: Tree) -> list[str]:
    """The names of those that an evaluation applies and that shape its task, in order."""
    return [layer.name for layer in layers_of(stack, training=False) if not _serves_the_policy(layer)]


def _serves_the_policy(layer: Layer) -> bool:
    if not layer.is_third_party:
        return layer.kind in _POLICY_WRAPPERS
    found = locate(layer.kind, f"{layer.where}._target_")
    return isinstance(found, type) and issubclass(found, _POLICY_CLASSES) and not issubclass(found, _HANDICAPS)
