"""A config can name code to import. One that someone else made may name only rlcli's and its env libraries'.

What this user has run or published is noted in their own data folder, by content, so it stays theirs when moved.
"""

import contextlib
import hashlib
import importlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from rlcli.base.errors import UsageError

# In the environment, so that helper processes inherit it.
FLAG = "RLCLI_TRUST"
_LIBRARIES = "rlcli", "gymnasium", "pettingzoo", "ale_py", "minigrid", "mpe2", "gymnasium_robotics"
_HARMLESS_BASES = {"Algorithm", "RewardModel", "Env", "AECEnv", "ParallelEnv"}
_CODE_KEY = re.compile(r"(^|\.)(_target_|inner|function|space)$")
_MODULE_AND_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w./-]*")
# Text that becomes a mapping later: a choice in a search space, or an interpolation.
_UNREAD = re.compile(r"\$\{[^}]*[:$]|^\s*\w*\s*\(.*[:{\\]|,.*:", re.DOTALL)


def _is_librarys(path: str) -> bool:
    """Whether `path` is an algorithm, env or wrapper of those libraries. Their functions might import anything."""
    module, _, name = path.rpartition(":" if ":" in path else ".")
    if module.partition(".")[0] not in _LIBRARIES or not re.fullmatch(r"\w+(\.[a-z]\w*)*", module):
        return False
    with contextlib.suppress(Exception):
        found = getattr(importlib.import_module(module), name)
        kinds = {base.__name__ for base in found.__mro__} & _HARMLESS_BASES
        return bool(kinds) and found.__module__.partition(".")[0] in _LIBRARIES
    return False


def _named(value: object, key: str) -> Iterator[tuple[str, str]]:
    """Each key under `key` whose value may name code, with that value."""
    if isinstance(value, Mapping):
        for name, part in value.items():
            yield from _named(part, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list):
        for part in value:
            yield from _named(part, key)
    elif isinstance(value, str) and not re.match(r"(overrides|name|out|zoo|env\.name|evidence\.baseline)\b", key):
        is_id = key.endswith(("env.id", "opponent")) and ":" in value and not re.match(r"\w:[/\\]|models:/", value)
        if is_id or _CODE_KEY.search(key) or _MODULE_AND_NAME.fullmatch(value) or _UNREAD.search(value):
            yield key, value


def foreign_code(values: Mapping[str, object]) -> set[tuple[str, str]]:
    return {(key, path) for key, path in _named(values, "") if not _is_librarys(path)}


def _record(values: Mapping[str, object]) -> Path:
    import platformdirs

    digest = hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()
    return Path(platformdirs.user_data_dir("rlcli", appauthor=False), "own", digest[:32])


def vouch_for(values: Mapping[str, object]) -> None:
    """Note that this user made them. Without a home to write in, loading them will need the flag."""
    if foreign_code(values):
        with contextlib.suppress(OSError):
            (record := _record(values)).parent.mkdir(parents=True, exist_ok=True)
            record.touch()


def check(values: Mapping[str, object], source: object, accepted: Mapping[str, object] | None = None) -> None:
    """Refuse the code that `values` name, unless it is this user's, or `accepted` names it too."""
    code = foreign_code(values) - foreign_code(accepted or {})
    if code and os.environ.get(FLAG) != "1" and not _record(values).exists():
        paths = "".join(f"\n  {key}: {path!r}" for key, path in sorted(code))
        raise UsageError(
            f"{source} was not made by you on this machine, and names code to run:{paths}\n"
            "If you trust it, add --trust (in Python, trust=True)."
        )


@contextlib.contextmanager
def granted(is_granted: bool = True) -> Iterator[None]:
    before = os.environ.get(FLAG, "0")
    os.environ[FLAG] = "1" if is_granted else before
    try:
        yield
    finally:
        os.environ[FLAG] = before
