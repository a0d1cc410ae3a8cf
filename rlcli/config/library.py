"""The config files that a command can see: the user's own, then the shipped ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.files import shipped
from rlcli.base.trees import Tree, merge, nest
from rlcli.config.reading import parse_yaml, read_text

_SUFFIXES = ".yaml", ".yml"
_PACKAGE = re.compile(r"^#\s*@package\s+(\S+)", re.MULTILINE)
# Where a group's values go. A file with a section of the config as a key is written from the top instead.
_HOMES = {"wrappers": "env.wrappers", "rlcli": "", "experiment": "", "zoo": ""}
_MAX_PRESET_DEPTH = 8
_SECTIONS = {"algo", "env", "net", "eval", "checkpoint"}


@dataclass(frozen=True)
class File:
    path: Path
    # The values, placed from the top of the config.
    values: Tree
    # Hydra's own parts: the defaults list and the `hydra` node.
    for_hydra: dict[str, Any]


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def _find(folder: Path, name: str) -> Path | None:
    """The exact name if it exists, or else the same in another letter case."""
    head, _, rest = name.partition("/")
    if rest:
        folders = [entry for entry in _entries(folder) if entry.name.lower() == head.lower()]
        return next(filter(None, (_find(entry, rest) for entry in folders)), None)
    stem = re.sub(r"\.ya?ml$", "", name, flags=re.IGNORECASE)
    files = [
        path for path in _entries(folder) if path.suffix.lower() in _SUFFIXES and path.stem.lower() == stem.lower()
    ]
    files = [path for path in files if path.stem == stem] or files
    if len(files) > 1:
        raise UsageError(f"Both {files[0]} and {files[1]} exist. Remove one.")
    return files[0] if files else None


class Library:
    def __init__(self, extra: Sequence[str] = ()) -> None:
        for folder in extra:
            if not Path(folder).is_dir():
                raise UsageError(f"--config-dir {folder}: no such folder.")
        self.roots = [*(Path(folder).absolute() for folder in extra), Path("conf").absolute(), shipped("conf")]
        self.zoo_roots = [*(root / "zoo" for root in self.roots[:-2]), Path("zoo").absolute(), shipped("zoo")]

    def _folders(self, group: str) -> list[Path]:
        head, _, rest = group.partition("/")
        return [root / rest for root in self.zoo_roots] if head == "zoo" else [root / group for root in self.roots]

    def find(self, name: str) -> Path | None:
        """The file for `GROUP/OPTION`."""
        group, _, option = name.partition("/") if "/" in name else ("", "", name)
        return next(filter(None, (_find(folder, option) for folder in self._folders(group))), None)

    def preset(self, path: Path, depth: int = 0) -> Tree:
        """A preset's values, over those of the presets beside it that its `defaults` list names."""
        file, values = read_file(path, "zoo"), Tree()
        trust.check(file.values, f"The preset {path}")
        # One that the flag has let through, such as a hand-written one, needs it no more until it changes.
        trust.vouch_for(file.values)
        for name in file.for_hydra.get("defaults") or []:
            base = self.find(f"zoo/{path.parent.name}/{name}")
            if name != "_self_" and (base is None or depth > _MAX_PRESET_DEPTH):
                raise UsageError(f"{path}: its defaults should name other presets of {path.parent.name}, not {name}.")
            values = merge(values, self.preset(base, depth + 1) if base else {}, "preset")
        file.values.pop("evidence", None)
        return merge(values, file.values, "preset")

    def has_group(self, group: str) -> bool:
        return any(folder.is_dir() for folder in self._folders(group))

    def options(self, group: str, nested: bool = True) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for folder in self._folders(group):
            for path in folder.rglob("*") if nested else _entries(folder):
                if path.suffix.lower() in _SUFFIXES:
                    found.setdefault(path.relative_to(folder).with_suffix("").as_posix(), path)
        return dict(sorted(found.items()))


def read_file(path: Path, group: str) -> File:
    text = read_text(path)
    values = parse_yaml(text, path)
    for_hydra: Tree = {key: values.pop(key) for key in ("defaults", "hydra") if key in values}
    home = _HOMES.get(group, group)
    if header := _PACKAGE.search(text):
        home = home if header[1] in ("_group_", group) else header[1].removeprefix("_global_").lstrip(".")
    elif _SECTIONS & values.keys() or home in values:
        home = ""
    return File(path, nest(home, values) if home else values, for_hydra)


def summary(path: Path) -> str:
    """A file's opening comment."""
    lines = (line for line in read_text(path).splitlines() if line.strip() and not _PACKAGE.match(line))
    first = next(lines, "")
    return first.lstrip("# ") if first.startswith("#") else ""
