"""A run is labelled with `algo.name` and `env.name`, so those must say what runs."""

from rlcli.base.console import note_once
from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree
from rlcli.config.groups import VERSIONED_ID
from rlcli.config.library import Library

# In each group, the key that decides what runs.
_DECIDING_KEYS = {"algo": "_target_", "env": "id"}


def check_names(tree: Tree, chosen: Tree, library: Library) -> None:
    """`chosen` is the config as the choice of `algo` and `env` left it."""
    for group, key in _DECIDING_KEYS.items():
        name, chosen_name = str(tree[group].get("name")), str(chosen[group]["name"])
        runs = tree[group].get(key)
        # `chosen` still has its references, which `tree` has resolved.
        is_replaced = runs != chosen[group].get(key) and "${" not in str(chosen[group].get(key))
        is_renamed = name != chosen_name
        how_to_choose = f"give {group}={{0}}, or in an experiment file `defaults: [override /{group}: {{0}}]`"
        if is_renamed and not is_replaced:
            names_another = library.find(f"{group}/{name}") or (VERSIONED_ID.search(name) and name != runs)
            if names_another and name.lower() != chosen_name.lower():
                raise UsageError(
                    f"{group}.name is only a label, and this would run {chosen_name} under the name {name}. "
                    f"To choose it, {how_to_choose.format(name)}."
                )
            note_once(f"{group}.name={name} is only a label: this runs {group}={chosen_name}.")
        elif is_replaced and not is_renamed and group == "env":
            note_once(
                f"env.id is {runs}, but the run has the name, settings and preset of env={chosen_name}. "
                f"To have none of those, {how_to_choose.format(runs)}."
            )
