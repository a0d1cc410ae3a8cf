"""A run's task: all that gives its score a meaning. Scores are ranked only within one task."""

import hashlib
import json
from collections.abc import Mapping

from rlcli.base.credentials import is_reference
from rlcli.base.trees import Tree, merge


def task_of(config: Tree) -> Tree:
    """The keys of a run's config that make up its task, with `eval.env` laid over `env`."""
    evaluation = config["eval"]
    env = merge(config["env"], evaluation["env"], "env")
    entries: Tree = {name: {} if entry is True else entry for name, entry in env["wrappers"].items()}
    competitive = env["competitive"]
    if competitive is None:
        competitive = config["selfplay"] is not None or evaluation["opponent"] != "random" or env["api"] == "aec"
    settings = {key: evaluation[key] for key in ("metric", "opponent", "deterministic", "max_steps")}
    if weights := evaluation.get("opponent_weights"):
        settings["opponent"] = f"weights {weights}"
    task = {
        "env": {
            "id": env["id"],
            "kwargs": env["kwargs"],
            "wrappers": {name: entry for name, entry in entries.items() if not entry.get("train_only")},
            "reset_options": env["reset_options"],
            "competitive": competitive,
        },
        "eval": settings,
    }
    if env.get("batched"):
        # It plays other episodes, and often with other code. Other tasks keep the ids that they have without this key.
        task["env"]["batched"] = True
    if cases := evaluation.get("cases"):
        task["eval"]["cases"] = [{key: part for key, part in case.items() if part not in (None, {})} for case in cases]
    if reduction := env.get("info", {}).get(evaluation["metric"]):
        task["env"]["info"] = {evaluation["metric"]: reduction}
    return _without_credentials(task)


def _without_credentials(tree: Tree) -> Tree:
    """Which variable holds a credential is no part of a task."""
    return {
        key: _without_credentials(value) if isinstance(value, dict) else "hidden" if is_reference(value) else value
        for key, value in tree.items()
    }


def task_id(config: Tree) -> str:
    """Eight hex digits, which two configs share if they have the same task."""
    task = task_of(config)
    # The order of the wrappers matters, and that of all other keys doesn't.
    text = json.dumps([_canonical(task), list(task["env"]["wrappers"])], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _canonical(value: object) -> object:
    """1e4 and 10000 are one value."""
    if isinstance(value, Mapping):
        return {str(key): _canonical(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_canonical(part) for part in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
