"""From a command's overrides to one plain mapping, with every key's name checked against the YAML."""

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlcli.base import trust
from rlcli.base.credentials import conceal
from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import safe_name
from rlcli.base.imports import how_to_install
from rlcli.base.trees import Tree, discard, flatten, merge, nest, select
from rlcli.config.library import File, Library, read_file
from rlcli.config.overrides import Override, parse, written
from rlcli.config.source import search_path

RUN_COMMANDS = "train", "tune", "check"
# Each group, and the part of a preset that choosing from it discards.
_GROUPS = {
    "algo": None,
    "env": None,
    "experiment": None,
    "zoo": None,
    "space": None,
    "sampler": None,
    "pruner": None,
    "net": "net",
    "wrappers": "env.wrappers",
    "callbacks": "callbacks",
    "selfplay": "selfplay",
}
# Choosing from these replaces what came before, instead of adding to it.
_REPLACING = {"wrappers": "env.wrappers", "space": "space"}
# Mappings whose keys are the user's to choose.
_OPEN = "env.kwargs", "env.wrappers", "env.reset_options", "callbacks", "space", "eval.env", "sampler", "pruner"
# Arguments for users' own code or servers, which may hold credentials.
_ARGUMENTS = "env.kwargs", "env.wrappers", "env.reset_options", "callbacks", "eval.env", "net.encoder", "storage"
# The extra that holds each of Hydra's launchers.
_LAUNCHERS = {"joblib": "launchers", "submitit_local": "launchers", "submitit_slurm": "launchers", "ray": "ray"}


def concealed(override: Override) -> Any:
    value = override.value
    if override.key.startswith(_ARGUMENTS):
        with contextlib.suppress(UsageError):
            value = _interpolated({"value": value})["value"]
        if (hidden := conceal(value, override.key)) != value:
            return hidden
    return override.value


class Composer:
    def __init__(self, command: str, config_dirs: Sequence[str] = (), config_name: str | None = None) -> None:
        self.command, self.config_dirs, self.config_name = command, list(config_dirs), config_name
        self.library = Library(config_dirs)
        self.primary = f"rlcli/{command}"

    def is_choice(self, override: Override) -> bool:
        """Whether it picks a file from a group, as opposed to setting a value."""
        is_group = override.key in _GROUPS and self.command in RUN_COMMANDS
        return is_group and not isinstance(override.value, Mapping)

    def choice_lines(self, overrides: Sequence[Override]) -> list[str]:
        lines = []
        for override in overrides:
            key, value = override.key, override.value
            if override.is_for_hydra:
                lines.append(override.line)
            elif self.is_choice(override) and not override.sweeps:
                if override.removes or value is None or (key, value) == ("selfplay", "none"):
                    if key in ("algo", "env"):
                        raise UsageError(f"{key} needs a value.")
                    lines.append(f"{key}=none" if key in ("zoo", *_REPLACING) else f"{key}=[]")
                else:
                    lines.append(f"{key}={written(value if isinstance(value, list) else str(value))}")
        return lines

    def __call__(self, words: Sequence[str]) -> Tree:
        overrides = [parse(word) for word in words]
        for override in overrides:
            if override.sweeps:
                raise UsageError(
                    f"{override.line} gives several values. Add -m to run each, write a list as [a,b], "
                    "or write a decimal with a point."
                )
        files, choices = self.files(overrides)
        tree, known = self._merged(files, choices)
        if any(o.key == "selfplay" and (o.removes or o.value in (None, "none")) for o in overrides):
            # An env file may have brought one in by itself.
            tree["selfplay"] = None
        for override in overrides:
            if not self.is_choice(override) and not override.is_for_hydra:
                tree = self._apply(tree, override, known)
        if self.command != "tune":
            tree.pop("space", None)
        tree = _interpolated(tree)
        for key in (*_ARGUMENTS, *(f"changes.{key}" for key in _ARGUMENTS)):
            if arguments := select(tree, key):
                tree = merge(tree, nest(key, conceal(arguments, key.removeprefix("changes."))), "concealed")
        if self.command == "train":
            typed = {o.key: concealed(o) for o in overrides if not o.is_for_hydra and o.key != "out"}
            tree["overrides"] = tree.get("overrides", {}) | dict(sorted(typed.items()))
        return tree

    def files(self, overrides: list[Override]) -> tuple[list[tuple[str, File]], dict[str, Any]]:
        """The files that apply, each with the group that it was chosen from, lowest first; and each group's choice."""
        loader = ConfigLoaderImpl(search_path(self.config_dirs))
        try:
            defaults = loader.compute_defaults_list(self.primary, self.choice_lines(overrides), RunMode.RUN)
        except MissingConfigException as error:
            group, _, option = str(error.missing_cfg_file).rpartition("/")
            if group == "hydra/launcher" and option in _LAUNCHERS:
                raise UsageError(how_to_install(f"{group}={option}", _LAUNCHERS[option])) from None
            options = error.options or self.library.options(group)
            raise UsageError(f"Unknown {group or 'config'} {option}.{suggest(option, options)}") from None
        except (HydraException, OmegaConfBaseException, ValueError) as error:
            raise UsageError(str(error)) from None
        choices = {group: choice for group, choice in defaults.overrides.known_choices.items() if choice}
        choices |= {
            override.key: override.value for override in overrides if self.is_choice(override) and override.value
        }
        files = []
        for default in defaults.defaults:
            group, _, option = str(default.config_path).partition("/")
            if group == "zoo":
                files.append((group, File(Path(), {}, {})))
            elif group != "hydra" and (path := self.library.find(f"{group}/{option}")):
                files.append((group, read_file(path, group)))
                if choices.get(group) == option:
                    choices[group] = option[: option.rfind("/") + 1] + path.stem
            elif group == "env":
                files.append((group, File(Path(option), {"env": {"id": option}}, {})))
        return files, choices

    def _merged(self, files: list[tuple[str, File]], choices: dict[str, Any]) -> tuple[Tree, Tree]:
        tree: Tree = {}
        known: Tree = {}
        for group, file in files:
            if group == "zoo":
                named = [later.values["zoo"] for kind, later in files if kind == "experiment" and "zoo" in later.values]
                file = self._preset(tree, choices, named[-1] if named and choices["zoo"] == "auto" else choices["zoo"])
            elif group in _REPLACING and file.path == self.library.find(f"{group}/{choices.get(group)}"):
                tree = merge(tree, nest(_REPLACING[group], None))
            elif group == "experiment":
                file.values.pop("zoo", None)
            if isinstance(file.values.get("space"), Mapping):
                # Dotted keys, since a space may hold both `net` and `net.hidden`.
                file.values["space"] = flatten(file.values["space"])
            if group in ("rlcli", "algo", "selfplay", "sampler", "pruner"):
                known = merge(known, file.values if group == "rlcli" else {group: file.values.get(group)})
            try:
                _check_names(file.values, known)
                tree = merge(tree, file.values)
            except UsageError as error:
                raise UsageError(f"{file.path}: {error}") from None
            if group in ("algo", "env"):
                tree[group] = {"name": None, **tree[group]} | {"name": str(choices[group])}
        if self.config_name:
            tree = tree | self._saved_run()
            known |= {key: tree[key] for key in ("algo", "selfplay")}
        return tree, known

    def _preset(self, tree: Tree, choices: dict[str, Any], name: Any) -> File:
        name = "none" if name is None or name is False else str(name)
        default = f"{tree['algo']['name']}/{safe_name(tree['env']['name'])}"
        path = self.library.find(f"zoo/{default if name == 'auto' else name}") or (Path(name).is_file() and Path(name))
        if name.lower() == "none" or (name == "auto" and not path):
            return File(Path(), {"zoo": "none"}, {})
        if not path:
            raise UsageError(f"Unknown zoo preset {name}.{suggest(name, self.library.options('zoo'))}")
        values = self.library.preset(path)
        for group, part in _GROUPS.items():
            if part and group in choices:
                discard(values, part)
        return File(path, values | {"zoo": default if name == "auto" else name}, {})

    def _saved_run(self) -> Tree:
        path = self.library.find(str(self.config_name))
        values = read_file(path, "").values if path else {}
        if not (select(values, "algo._target_") and select(values, "env.id") and "selfplay" in values):
            raise UsageError(
                f"--config-name {self.config_name} must name a run's config.yaml, in the folder given by --config-dir. "
                "For any other file, use experiment=NAME."
            )
        trust.check(values, path)
        return values

    def _apply(self, tree: Tree, override: Override, known: Tree) -> Tree:
        key = override.key
        layer = nest(key, None if override.removes else override.value)
        if "changes" in tree and key not in tree and (self.command == "resume" or key.startswith(("env.", "eval."))):
            tree["changes"] = merge(tree["changes"], layer, "changes")
            return tree
        if "changes" in tree and key not in tree:
            raise UsageError(
                f"Unknown key {key}: of a run's keys, only env.* and eval.* apply here.{suggest(key, tree)}"
            )
        if key.startswith("space") and self.command != "tune":
            raise UsageError(f"{key} is a key of rlcli tune, not of rlcli {self.command}.")
        if key.startswith("space."):
            return tree | {"space": (tree["space"] or {}) | flatten(layer["space"])}
        if override.removes and key.startswith(("env.kwargs.", "env.reset_options.")):
            discard(tree, key)
            return tree
        _check_names(layer, known)
        return merge(tree, layer)


def _check_names(values: Mapping[str, Any], known: Tree, path: str = "") -> None:
    siblings = select(known, path) if path else known
    # A user's algorithm may declare keys in its schema alone.
    is_users_algorithm = path == "algo" and not str(select(known, "algo._target_")).startswith("rlcli.")
    if path in _OPEN or is_users_algorithm or not isinstance(siblings, Mapping):
        return
    for name, value in values.items():
        key = f"{path}.{name}" if path else str(name)
        if key in ("space", "algo.name"):
            continue
        if name not in siblings:
            keys = [*flatten(known), *known, *(_GROUPS if "algo" in known and "net" in known else ())]
            elsewhere = [other for other in keys if other.rpartition(".")[2] == name]
            near = suggest(name, siblings) if path else suggest(key, keys)
            raise UsageError(
                f"Unknown key {key}." + (f" Did you mean {' or '.join(elsewhere)}?" if elsewhere else near)
            )
        if isinstance(value, Mapping):
            _check_names(value, known, key)
        elif isinstance(siblings[name], Mapping) and key not in ("env.wrappers", "callbacks", "selfplay"):
            raise UsageError(f"{key} should hold keys of its own, not {value!r}.")


def _interpolated(tree: Tree) -> Tree:
    if "${" not in repr(tree):
        return tree
    try:
        return OmegaConf.to_container(OmegaConf.create(tree), resolve=True)  # type: ignore[return-value]
    except OmegaConfBaseException as error:
        raise UsageError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
