"""A whole hyperparameter file, entry by entry."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rlcli.base.credentials import redact, references
from rlcli.base.errors import RlcliError, UsageError, suggest
from rlcli.base.files import safe_name, to_yaml
from rlcli.base.instantiate import locate_module
from rlcli.base.trees import Tree, merge
from rlcli.config.compose import Composer
from rlcli.zoo.presets import publish
from rlcli.zoo.rl_zoo.check import Unavailable, check_on_env, check_values
from rlcli.zoo.rl_zoo.defaults import ARGUMENTS
from rlcli.zoo.rl_zoo.entries import Entries, read_entries
from rlcli.zoo.rl_zoo.env import ANY_GAME, is_atari, spec_of
from rlcli.zoo.rl_zoo.literals import Refusal
from rlcli.zoo.rl_zoo.translate import translate

_ALGOS = *ARGUMENTS, "her"
_ANY_ENV = "default"
_HER_KEYS = "n_sampled_goal", "goal_selection_strategy", "online_sampling"


@dataclass
class _Preset:
    algo: str
    values: Tree
    # Where its run isn't RL Zoo's.
    differences: list[str]
    # What else the user should know, and whether its run was set up.
    notes: list[str]
    is_checked: bool

    @property
    def outcome(self) -> str:
        if self.differences:
            return "approximate"
        return "exact" if self.is_checked else "unchecked"


def import_file(
    file: Path, algo: str | None, out: Path, envs: Sequence[str], overwrite: bool
) -> Iterator[tuple[str, str, str]]:
    """Yields each entry's name, its outcome, and the reasons. Each of `envs` takes the entry that RL Zoo would use."""
    entries = read_entries(file)
    algo = _known_algo(algo, entries, file)
    # The id that `env=` would be given for each name that the user typed. Only these may name a module to import.
    typed = {env.rpartition(":")[2]: env for env in envs}
    for env in envs:
        if ":" in env:
            locate_module(env, "envs")
    # Composing is slow, and a file's entries share their defaults. `conf/` may change before the next file.
    defaults_for = functools.cache(_rlcli_defaults)
    for name, entry in _wanted(entries, list(typed)).items():
        try:
            preset = _preset(algo, name, entry, typed.get(name), defaults_for)
        except (Refusal, RlcliError) as error:
            outcome, reasons = "refused", str(error)
        except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError) as error:
            outcome, reasons = "refused", f"a value has an unexpected form ({error})"
        else:
            preset.differences += entries.differences
            outcome, reasons = _write(out / preset.algo / f"{safe_name(name)}.yaml", preset, overwrite)
        yield _one_line(name), outcome, _one_line(reasons)


def _known_algo(given: str | None, entries: Entries, file: Path) -> str:
    algo = (given or entries.algo).lower()
    if algo in _ALGOS:
        return algo
    if given is None:
        raise UsageError(f"Say which algorithm {file} is for, with algo=NAME.{suggest(algo, _ALGOS)}")
    raise UsageError(f"algo={algo} is not one of RL Zoo's.{suggest(algo, _ALGOS)}")


def _wanted(entries: Entries, env_ids: Sequence[str]) -> Tree:
    """The entry for each preset to write."""
    by_name = entries.by_name
    if entries.is_saved and env_ids:
        [entry] = by_name.values()
        return dict.fromkeys(env_ids, entry)
    fallbacks = {env_id: by_name.get(ANY_GAME if is_atari(env_id) else _ANY_ENV) for env_id in env_ids}
    return by_name | {env_id: entry for env_id, entry in fallbacks.items() if env_id not in by_name}


def _rlcli_defaults(algo: str, is_for_any_game: bool) -> Tree:
    # An id has no env file, so any one stands for all.
    env = ANY_GAME if is_for_any_game else "CartPole-v1"
    return Composer("train")([f"algo={algo}", f"env={env}", "zoo=none"])


def _preset(
    algo: str, name: str, entry: object, typed: str | None, defaults_for: Callable[[str, bool], Tree]
) -> _Preset:
    """Raises unless the entry gives a valid config, whose run starts wherever its env can be made."""
    if entry is None and typed:
        raise Refusal(f"the file has no entry for it, and no {ANY_GAME if is_atari(name) else _ANY_ENV} entry")
    if not isinstance(entry, dict):
        raise Refusal("it is not a mapping of hyperparameters")
    if algo == "her":
        algo, entry = _with_hindsight(entry)
    defaults = defaults_for(algo, name == ANY_GAME)
    draft = translate(algo, name, entry, defaults)
    tree = merge(merge(defaults, {"env": {"name": name, "id": typed or name}}), draft.values)
    check_values(tree)
    notes = [f"{key} is taken for a credential: set {variable} to train" for key, variable in references(draft.values)]
    try:
        if name == _ANY_ENV and not typed:
            raise Unavailable("it is for any env; envs=[ID] imports and checks it for one")
        # A name in the file is never taken for an import path: only a registered id is made.
        if not (typed or "id" in draft.values["env"] or spec_of(name)):
            raise Unavailable("no env of this id is installed; envs=[MODULE:ID] checks a preset on your own")
        notes += check_on_env(tree, draft)
    except Unavailable as reason:
        return _Preset(algo, draft.values, draft.differences, [*notes, str(reason)], is_checked=False)
    return _Preset(algo, draft.values, draft.differences, notes, is_checked=True)


def _with_hindsight(entry: Tree) -> tuple[str, Tree]:
    """An entry of her.yml names the algorithm, and has the replay's arguments among its own."""
    algo = str(entry.get("model_class", "")).lower()
    if algo not in ARGUMENTS:
        raise Refusal("it names no model_class that rlcli has")
    replay = {key: entry[key] for key in _HER_KEYS if key in entry}
    others = {key: value for key, value in entry.items() if key not in (*_HER_KEYS, "model_class")}
    return algo, {"replay_buffer_class": "HerReplayBuffer", "replay_buffer_kwargs": replay} | others


def _one_line(text: str) -> str:
    """Safe in a comment and on a terminal, and without credentials."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in redact(text)).split())


def _write(path: Path, preset: _Preset, overwrite: bool) -> tuple[str, str]:
    if (path.exists() or path.with_suffix(".yml").exists()) and not overwrite:
        return "skipped", f"{path} exists; overwrite=true replaces it"
    comments = "".join(f"# Differs: {_one_line(difference)}\n" for difference in preset.differences)
    publish(path, f"# @package _global_\n# Imported from RL Zoo.\n{comments}{to_yaml(preset.values)}")
    return preset.outcome, "; ".join([*preset.differences, *preset.notes])
