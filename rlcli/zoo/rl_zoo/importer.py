"""A whole hyperparameter file, entry by entry."""

import re
from collections.abc import Iterator, Sequence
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
    if not any(isinstance(entry, dict) and {"n_timesteps", "policy"} & entry.keys() for entry in entries.values()):
        raise UsageError(f"{file} is not one of RL Zoo's hyperparameter files: no entry has a policy or n_timesteps.")
    for env in envs:
        entries.setdefault(env, entries.get("atari" if re.search(r"^ALE/|NoFrameskip", env) else "default"))
    defaults: dict[tuple[str, bool], Tree] = {}
    for name, entry in entries.items():
        try:
            if not isinstance(entry, dict):
                raise Refusal("it is not a mapping of hyperparameters")
            entry = dict(entry)
            own = str(entry.pop("model_class", "")).lower() if algo == "her" else algo
            if own not in DEFAULTS:
                raise Refusal("it names no model_class that rlcli has")
            if (key := (own, name == "atari")) not in defaults:
                defaults[key] = Composer("train")([f"algo={own}", "zoo=none", *["env=atari"] * key[1]])
            translation = Translation(own, str(name), entry, defaults[key])
            config = validate(RunConfig, merge(defaults[key], translation.values))
            Recipe.of(config.algo)
            layers_of(config.env.wrappers, training=True)
        except (Refusal, UsageError) as error:
            yield str(name), "refused", " ".join(str(error).split())
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            yield str(name), "refused", f"a value has an unexpected form ({error})"
        else:
            yield str(name), *_write(out / own / f"{safe_name(str(name))}.yaml", translation, overwrite)


def _write(path: Path, translation: Translation, overwrite: bool) -> tuple[str, str]:
    if (path.exists() or path.with_suffix(".yml").exists()) and not overwrite:
        return "skipped", f"{path} exists; overwrite=true replaces it"
    notes = "".join(f"# Differs: {' '.join(difference.split())}\n" for difference in translation.differences)
    publish(path, f"# @package _global_\n# Imported from RL Zoo.\n{notes}{to_yaml(translation.values)}")
    return "approximate" if translation.differences else "exact", "; ".join(translation.differences)
