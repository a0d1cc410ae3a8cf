"""A whole hyperparameter file, entry by entry."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rlcli.algos.recipe import Recipe
from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import safe_name, to_yaml
from rlcli.base.settings import validate
from rlcli.base.trees import Tree, merge
from rlcli.config.compose import Composer
from rlcli.config.reading import read_yaml
from rlcli.envs.wrappers.stack import layers_of
from rlcli.run.config import RunConfig
from rlcli.zoo.presets import publish
from rlcli.zoo.rl_zoo.defaults import DEFAULTS
from rlcli.zoo.rl_zoo.literals import Refusal
from rlcli.zoo.rl_zoo.translate import Translation


def import_file(
    file: Path, algo: str, out: Path, envs: Sequence[str], overwrite: bool
) -> Iterator[tuple[str, str, str]]:
    """Yields each entry's name, its outcome, and the reasons. Each of `envs` takes the entry that RL Zoo would use."""
    if algo not in (*DEFAULTS, "her"):
        raise UsageError(f"algo={algo} is not one of RL Zoo's.{suggest(algo, [*DEFAULTS, 'her'])}")
    entries = read_yaml(file)
    if not any(_has_hyperparameters(entry) for entry in entries.values()):
        raise UsageError(f"{file} is not one of RL Zoo's hyperparameter files: no entry has a policy or n_timesteps.")
    for env in envs:
        fallback = "atari" if re.search(r"^ALE/|NoFrameskip", env) else "default"
        entries.setdefault(env, entries.get(fallback))
    # Composing is slow, and a file's entries share their defaults. `conf/` may change before the next file.
    defaults_for = functools.cache(_rlcli_defaults)
    for key, entry in entries.items():
        name = str(key)
        try:
            translation = _checked_translation(algo, name, entry, defaults_for)
        except (Refusal, UsageError) as error:
            yield name, "refused", " ".join(str(error).split())
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            yield name, "refused", f"a value has an unexpected form ({error})"
        else:
            outcome, reasons = _write(out / translation.algo / f"{safe_name(name)}.yaml", translation, overwrite)
            yield name, outcome, reasons


def _has_hyperparameters(entry: object) -> bool:
    return isinstance(entry, dict) and ("n_timesteps" in entry or "policy" in entry)


def _rlcli_defaults(algo: str, is_atari: bool) -> Tree:
    words = [f"algo={algo}", "zoo=none"]
    if is_atari:
        words.append("env=atari")
    return Composer("train")(words)


def _checked_translation(algo: str, name: str, entry: object, defaults_for: Callable[[str, bool], Tree]) -> Translation:
    """Raises unless the entry gives a valid config."""
    if not isinstance(entry, dict):
        raise Refusal("it is not a mapping of hyperparameters")
    hyperparameters = dict(entry)
    if algo == "her":
        # Each entry of that file names the algorithm that uses hindsight replay.
        algo = str(hyperparameters.pop("model_class", "")).lower()
    if algo not in DEFAULTS:
        raise Refusal("it names no model_class that rlcli has")
    defaults = defaults_for(algo, name == "atari")
    translation = Translation(algo, name, hyperparameters, defaults)
    config = validate(RunConfig, merge(defaults, translation.values))
    Recipe.of(config.algo)
    layers_of(config.env.wrappers, training=True)
    return translation


def _write(path: Path, translation: Translation, overwrite: bool) -> tuple[str, str]:
    if (path.exists() or path.with_suffix(".yml").exists()) and not overwrite:
        return "skipped", f"{path} exists; overwrite=true replaces it"
    notes = "".join(f"# Differs: {' '.join(difference.split())}\n" for difference in translation.differences)
    publish(path, f"# @package _global_\n# Imported from RL Zoo.\n{notes}{to_yaml(translation.values)}")
    outcome = "approximate" if translation.differences else "exact"
    return outcome, "; ".join(translation.differences)
