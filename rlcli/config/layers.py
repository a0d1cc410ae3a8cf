"""Merges the chosen files into one tree, a file at a time, so that an error can name its file."""

from collections.abc import Mapping
from pathlib import Path

from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import safe_name
from rlcli.base.trees import Tree, discard, flatten, merge, nest
from rlcli.config.groups import Selection
from rlcli.config.keys import check_keys
from rlcli.config.library import File, Library

# Choosing from one of these groups empties its section first, instead of adding to it.
_REPLACED_BY_CHOICE = {"wrappers": "env.wrappers", "space": "space"}
# Choosing from one of these groups discards the preset's values for its section.
_DISCARDED_FROM_PRESET = {"net": "net", "wrappers": "env.wrappers", "callbacks": "callbacks", "selfplay": "selfplay"}
# A file of one of these groups declares the keys of the section that is named after the group.
_DECLARING_GROUPS = "algo", "selfplay", "sampler", "pruner"


def merge_files(library: Library, selection: Selection) -> tuple[Tree, Tree]:
    """The merged values; and the known keys, as a tree of the defaults that the files declare."""
    files, choices = selection
    tree: Tree = {}
    known: Tree = {}
    for position, (group, file) in enumerate(files):
        if group == "zoo":
            name = _preset_name(choices["zoo"], later_files=files[position + 1 :])
            file = _preset(library, name, tree, choices)
        elif group in _REPLACED_BY_CHOICE and file.path == library.find(f"{group}/{choices.get(group)}"):
            tree = merge(tree, nest(_REPLACED_BY_CHOICE[group], None))
        values = _values_to_merge(group, file)

        if group == "rlcli":
            known = merge(known, values)
        elif group in _DECLARING_GROUPS:
            known = merge(known, {group: values.get(group)})

        try:
            check_keys(values, known)
            tree = merge(tree, values)
        except UsageError as error:
            raise UsageError(f"{file.path}: {error}") from None

        if group in ("algo", "env"):
            tree[group] = _with_name_first(tree[group], str(choices[group]))
    return tree, known


def _values_to_merge(group: str, file: File) -> Tree:
    values = dict(file.values)
    if group == "experiment":
        # It has already served to choose the preset.
        values.pop("zoo", None)
    if isinstance(values.get("space"), Mapping):
        # A space has dotted keys, since it may hold both `net` and `net.hidden`.
        values["space"] = flatten(values["space"])
    return values


def _with_name_first(section: Tree, name: str) -> Tree:
    others = {key: value for key, value in section.items() if key != "name"}
    return {"name": name, **others}


def _preset_name(choice: object, later_files: list[tuple[str, File]]) -> str:
    """`auto`, `none` or a preset's name. Where the choice is `auto`, an experiment's `zoo` key replaces it."""
    if choice == "auto":
        for group, file in later_files:
            if group == "experiment" and "zoo" in file.values:
                choice = file.values["zoo"]
    # YAML reads `zoo: off` and `zoo: no` as False.
    if choice is None or choice is False:
        return "none"
    return str(choice)


def _preset(library: Library, name: str, tree: Tree, choices: Mapping[str, object]) -> File:
    """The preset's layer, whose `zoo` key records which preset it is."""
    no_preset = File(Path(), {"zoo": "none"}, {})
    if name.lower() == "none":
        return no_preset
    is_automatic = name == "auto"
    full_name = f"{tree['algo']['name']}/{safe_name(tree['env']['name'])}" if is_automatic else name

    path = library.find(f"zoo/{full_name}")
    if path is None and Path(name).is_file():
        path = Path(name)
    if path is None:
        if is_automatic:
            return no_preset
        raise UsageError(f"Unknown zoo preset {name}.{suggest(name, library.options('zoo'))}")

    values = library.preset(path)
    for group, section in _DISCARDED_FROM_PRESET.items():
        if group in choices:
            discard(values, section)
    return File(path, values | {"zoo": full_name}, {})
