"""What lies beside an agent's zip: RL Zoo's files, as it saves them or as it publishes them."""

import re
from dataclasses import dataclass
from pathlib import Path

from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree
from rlcli.config.groups import VERSIONED_ID
from rlcli.zoo.rl_zoo.entries import read_entries

_NORMALIZERS = "vecnormalize.pkl", "vec_normalize.pkl"
_CHECKPOINT = re.compile(r"(?P<prefix>.+)_(?P<steps>\d+_steps)")


@dataclass(frozen=True)
class ZooConfig:
    file: Path
    # The id in args.yml, if there is one.
    env: str | None
    entry: Tree


def find_zip(path: Path) -> Path:
    """`path` is the zip, with or without its suffix, or a folder that holds one final agent."""
    if path.is_file():
        return path
    if path.is_dir():
        zips = sorted(path.glob("*.zip"))
        final = [file for file in zips if file.stem != "best_model" and not _CHECKPOINT.fullmatch(file.stem)] or zips
        if len(final) == 1:
            return final[0]
        found = f"several agents: {', '.join(file.name for file in final)}. Name one" if final else "no .zip file"
        raise UsageError(f"file={path} holds {found}.")
    if Path(f"{path}.zip").is_file():
        return Path(f"{path}.zip")
    raise UsageError(f"file={path} doesn't exist.")


def find_config(agent: Path, choice: str | None, algo: str) -> ZooConfig | None:
    """`choice` is `auto`, a path, or None for no config."""
    if choice is None:
        return None
    files = _configs_beside(agent) if choice == "auto" else [Path(choice).expanduser()]
    if not files:
        return None
    way_out = "Name the agent's own with config=FILE, or give config=false."
    if len(files) > 1:
        raise UsageError(f"Several of RL Zoo's configs lie beside {agent}: {', '.join(map(str, files))}. {way_out}")
    [file] = files
    entries = read_entries(file)
    if not entries.is_saved:
        raise UsageError(f"{file} is not the config.yml that RL Zoo saves with an agent. {way_out}")
    if entries.algo not in (algo, "her", file.stem):
        raise UsageError(f"{file} is the config of a {entries.algo} agent, and {agent} is {algo}. {way_out}")
    [(env, entry)] = entries.by_name.items()
    return ZooConfig(file, None if env == file.stem else env, entry)


def _configs_beside(agent: Path) -> list[Path]:
    """Any project may have a config.yml, so one counts only with args.yml, or in a folder named after an env."""
    files = [*agent.parent.glob("config.yml"), *sorted(agent.parent.glob("*/config.yml"))]
    return [
        file
        for file in files
        if file.with_name("args.yml").is_file()
        or (file.parent != agent.parent and VERSIONED_ID.search(file.parent.name))
    ]


def normalizers_beside(agent: Path, config: ZooConfig | None) -> tuple[Path | None, list[Path]]:
    """The file that by convention holds this agent's VecNormalize, if there is one, and any others that might."""
    usual = []
    if checkpoint := _CHECKPOINT.fullmatch(agent.stem):
        # Where CheckpointCallback puts it.
        usual.append(agent.with_name(f"{checkpoint['prefix']}_vecnormalize_{checkpoint['steps']}.pkl"))
    folders = [config.file.parent, agent.parent] if config else [agent.parent]
    usual += [folder / name for folder in folders for name in _NORMALIZERS]
    others = [file for file in sorted(agent.parent.glob("*.pkl")) if "norm" in file.name.lower()]
    others += [file for name in _NORMALIZERS for file in sorted(agent.parent.glob(f"*-v[0-9]*/{name}"))]
    return next((file for file in usual if file.is_file()), None), others
