"""The entries of a hyperparameter file, or the one entry of the config.yml that is saved beside a trained agent."""

from dataclasses import dataclass, field
from pathlib import Path

import yaml

from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree
from rlcli.config.groups import VERSIONED_ID
from rlcli.config.reading import StrictLoader, parse_yaml, read_text
from rlcli.zoo.rl_zoo.literals import PythonName

_PYTHON = "tag:yaml.org,2002:python/"


class _SavedLoader(StrictLoader):
    """Reads the Python objects that `yaml.dump` wrote as plain data, and imports none of them."""

    def construct_ordered_dict(self, node: yaml.Node) -> Tree:
        match self.construct_list(node):
            case [list(pairs)] if all(map(_is_item, pairs)):
                return dict(pairs)
        raise yaml.MarkedYAMLError(problem="should list pairs of a key and a value", problem_mark=node.start_mark)

    def construct_list(self, node: yaml.Node) -> list[object]:
        if not isinstance(node, yaml.SequenceNode):
            raise yaml.MarkedYAMLError(problem="should be a list", problem_mark=node.start_mark)
        return self.construct_sequence(node, deep=True)

    def construct_name(self, name: str, node: yaml.Node) -> PythonName:
        return PythonName(name)

    def refuse_object(self, kind: str, node: yaml.Node) -> None:
        problem = f"holds a Python object ({kind}), which only running code could read. Write a plain value there"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _is_item(pair: object) -> bool:
    return isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str)


_SavedLoader.add_constructor(f"{_PYTHON}object/apply:collections.OrderedDict", _SavedLoader.construct_ordered_dict)
_SavedLoader.add_constructor(f"{_PYTHON}tuple", _SavedLoader.construct_list)
_SavedLoader.add_multi_constructor(f"{_PYTHON}name:", _SavedLoader.construct_name)
_SavedLoader.add_multi_constructor(_PYTHON, _SavedLoader.refuse_object)


@dataclass
class Entries:
    by_name: Tree
    # The algorithm that the file is for, as far as it says.
    algo: str
    # Whether it is a trained agent's config, whose one entry serves any env that is asked for.
    is_saved: bool = False
    # What the agent was trained with, and no entry can hold.
    differences: list[str] = field(default_factory=list)


def read_entries(file: Path) -> Entries:
    if file.suffix == ".py":
        raise UsageError(
            f"{file} is Python, which is never run here. Import the config.yml that RL Zoo saves with an agent."
        )
    content = _read(file)
    if isinstance(content.get("policy"), str):
        return _saved_entry(file, content)
    if not any(map(_has_hyperparameters, content.values())):
        raise UsageError(f"{file} is not one of RL Zoo's hyperparameter files: no entry has a policy or n_timesteps.")
    # RL Zoo names each file after its algorithm.
    return Entries({str(name): entry for name, entry in content.items()}, algo=file.stem)


def _read(file: Path) -> Tree:
    return parse_yaml(read_text(file), file, _SavedLoader)


def _has_hyperparameters(entry: object) -> bool:
    return isinstance(entry, dict) and ("n_timesteps" in entry or "policy" in entry)


def _saved_entry(file: Path, entry: Tree) -> Entries:
    """RL Zoo saves `ENV_ID/config.yml`, and beside it the command's own arguments, which override the entry."""
    args_file = file.with_name("args.yml")
    args = _read(args_file) if args_file.is_file() else {}
    folder = file.absolute().parent.name
    name = args.get("env") or (folder if VERSIONED_ID.search(folder) else file.stem)
    if isinstance(args.get("n_timesteps"), int) and args["n_timesteps"] > 0:
        entry["n_timesteps"] = args["n_timesteps"]
    if args.get("env_kwargs"):
        entry["env_kwargs"] = args["env_kwargs"]
    left_out = [key for key in ("eval_env_kwargs", "trained_agent") if args.get(key)]
    differences = [f"{key}={args[key]} in args.yml is left out" for key in left_out]
    return Entries({str(name): entry}, str(args.get("algo", file.stem)), is_saved=True, differences=differences)
