"""The configs that a policy is played on apart from its own run's: an env by its name, and a scenario's changes."""

from collections.abc import Sequence

from rlcli.base.errors import UsageError, suggest
from rlcli.base.settings import validate
from rlcli.base.trees import Tree, merge, select
from rlcli.config.compose import Composer
from rlcli.config.concealing import concealed_tree, marks_in, refuse_leaks
from rlcli.config.library import Library
from rlcli.config.overrides import quoted
from rlcli.config.references import resolved
from rlcli.config.spelling import respell
from rlcli.run.config import RunConfig

_SECTIONS = "env", "eval"


def env_alone(env: str, config_dirs: Sequence[str]) -> RunConfig:
    """What `env=` gives, with no preset, whose wrappers would be one algorithm's."""
    return validate(RunConfig, Composer("train", config_dirs)([f"env={quoted(env)}", "zoo=none"]))


def read_scenario(library: Library, name: str, task: RunConfig) -> Tree:
    """The changes that `conf/scenario/NAME.yaml` makes to `task`."""
    path = library.find(f"scenario/{name}")
    if path is None:
        known = suggest(name, library.options("scenario"))
        raise UsageError(f"Unknown scenario {name}: there is no conf/scenario/{name}.yaml.{known}")
    file, config = library.read(path, "scenario"), task.model_dump(mode="json")
    changes = {key: value for key, value in file.values_over(config).items() if value not in (None, {})}
    if "scenario" in changes or file.for_hydra or any(key not in _SECTIONS for key in changes):
        stray = next(key for key in (*file.for_hydra, *(changes.get("scenario") or changes)) if key not in _SECTIONS)
        raise UsageError(
            f"{path}: a scenario has the sections env and eval, and no {stray}.{suggest(stray, _SECTIONS)}"
        )
    for section, keys in changes.items():
        if not isinstance(keys, dict):
            raise UsageError(f"{path}: {section} should hold keys of its own, not {keys!r}.")

    # The env's constructor says whether an argument such as `NO` is text.
    with_id = merge({"env": {"id": task.evaluation_env().id}}, changes, "changes")
    respell(with_id, config, file.spellings)
    if select(changes, "env.id") is None:
        del with_id["env"]["id"]
    changes = concealed_tree(resolved(with_id), marks_in(config))
    refuse_leaks(with_id, changes)
    return changes
