"""Config groups: from choices such as `algo=ppo` to the files that apply."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hydra.errors import HydraException, MissingConfigException
from omegaconf.errors import OmegaConfBaseException

from rlcli.base.errors import UsageError, suggest
from rlcli.base.imports import how_to_install
from rlcli.config.hydra_adapter import follow_defaults
from rlcli.config.library import File, Library
from rlcli.config.overrides import Override, written

GROUPS = "algo", "env", "experiment", "zoo", "space", "sampler", "pruner", "net", "wrappers", "callbacks", "selfplay"
# The commands that describe a run, and so have groups. To the others, `algo` and `env` are plain keys.
RUN_COMMANDS = "train", "tune", "check"
# How the ids of Gymnasium and PettingZoo end.
VERSIONED_ID = re.compile(r"-v\d+$")

_REQUIRED_GROUPS = "algo", "env"
# In these groups `none` is an option, which undoes what other files set.
_GROUPS_WITH_NONE = "zoo", "wrappers", "space"
# The extra that holds each of Hydra's launchers.
_LAUNCHER_EXTRAS = {"joblib": "launchers", "submitit_local": "launchers", "submitit_slurm": "launchers", "ray": "ray"}


class Selection(NamedTuple):
    # The files that apply, lowest first, each with the group that it is from.
    files: list[tuple[str, File]]
    # The option, or list of options, that was chosen in each group.
    choices: dict[str, object]


def is_choice(override: Override, command: str) -> bool:
    """Whether it picks a file from a group, as opposed to setting a value."""
    return command in RUN_COMMANDS and override.key in GROUPS and not isinstance(override.value, Mapping)


def chooses_nothing(override: Override) -> bool:
    """Whether it is `~GROUP`, `GROUP=null` or `selfplay=none`."""
    return override.removes or override.value is None or (override.key == "selfplay" and override.value == "none")


def lines_for_hydra(overrides: Sequence[Override], command: str) -> list[str]:
    """The overrides that Hydra needs: its own settings, and the choices of files."""
    lines = []
    for override in overrides:
        if override.is_for_hydra:
            lines.append(override.line)
        elif is_choice(override, command) and not override.sweeps:
            lines.append(_choice_line(override))
    return lines


def _choice_line(choice: Override) -> str:
    group = choice.key
    if chooses_nothing(choice):
        if group in _REQUIRED_GROUPS:
            raise UsageError(f"{group} needs a value.")
        return f"{group}=none" if group in _GROUPS_WITH_NONE else f"{group}=[]"
    if isinstance(choice.value, list):
        return f"{group}={written(choice.value)}"
    # Hydra wants an option's name as text, even if it looks like a number.
    return f"{group}={written(str(choice.value))}"


def primary_name(command: str) -> str:
    """The file that declares a command's keys, and whose defaults list brings in all the others."""
    return f"rlcli/{command}"


def select_files(library: Library, command: str, overrides: Sequence[Override]) -> Selection:
    names, choices = _ask_hydra(library, command, overrides)
    # Hydra reports a group's choice only if it is a single option.
    for override in overrides:
        if is_choice(override, command) and override.value:
            choices[override.key] = override.value

    files = []
    for name in names:
        group, _, option = name.partition("/")
        if group == "hydra":
            continue
        if group == "zoo":
            # This holds the preset's place. Which one applies is known only once the algo and the env have merged.
            files.append((group, File(Path(), {}, {})))
        elif path := library.find(f"{group}/{option}"):
            files.append((group, library.read(path, group)))
            if choices.get(group) == option:
                choices[group] = _spelt_as_file(option, path)
        elif group == "env":
            # An env that has no file is an id, such as CartPole-v1.
            files.append((group, File(Path(option), {"env": {"id": option}}, {})))
    return Selection(files, choices)


def _ask_hydra(library: Library, command: str, overrides: Sequence[Override]) -> tuple[list[str], dict[str, object]]:
    """Follow the defaults lists, and put Hydra's errors in the user's terms."""
    try:
        return follow_defaults(library.config_dirs, primary_name(command), lines_for_hydra(overrides, command))
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        if group == "hydra/launcher" and option in _LAUNCHER_EXTRAS:
            raise UsageError(how_to_install(f"{group}={option}", _LAUNCHER_EXTRAS[option])) from None
        options = error.options or library.options(group)
        raise UsageError(f"Unknown {group or 'config'} {option}.{suggest(option, options)}") from None
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        raise UsageError(str(error)) from None


def _spelt_as_file(option: str, path: Path) -> str:
    """`CartPole` and `cartpole.yaml` both become `cartpole`, so that an option has one name."""
    folder, slash, _ = option.rpartition("/")
    return f"{folder}{slash}{path.stem}"
