"""Code runs only if the user chose it.

`choose` notes the text that the user typed or wrote. `require` stands where a name is imported, or a value reads the
environment or reaches another host, and lets it pass only if it was noted. So it doesn't matter by which key or
reference someone else's file brings a name there.

What a stored file was allowed to name is noted in the user's data folder, by the file's content, so it holds when the
file is moved.
"""

import contextlib
import hashlib
import importlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from rlcli.base import in_memory
from rlcli.base.errors import UsageError

# Both are in the environment, so that helper processes inherit them. The second holds a hash of each chosen text.
FLAG = "RLCLI_TRUST"
CHOSEN = "RLCLI_TRUST_CHOSEN"

_LIBRARIES = "rlcli", "gymnasium", "pettingzoo", "ale_py", "minigrid", "mpe2", "gymnasium_robotics"
_HARMLESS_BASES = {"Algorithm", "RewardModel", "Env", "AECEnv", "ParallelEnv"}
# They write wherever their arguments say.
_HARMFUL_BASES = {"RecordVideo"}
_WORD = re.compile(r"[\w.:/-]+")
_MODULE_AND_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w./-]*")
# A longer list is data, such as file names. Its hashes wouldn't fit in an environment variable.
_MAX_ITEMS = 100

# What has been read that the user didn't make, by its description. It is only for messages.
_foreign: dict[str, object] = {}


class Untrusted(UsageError):
    """Someone else's file asks for what only the user may choose."""


def _texts(value: object) -> Iterator[str]:
    """Each string in `value`, and each name inside one, as in `choice(a.B, {_target_:c.D})`."""
    if isinstance(value, Mapping):
        for part in value.values():
            yield from _texts(part)
    elif isinstance(value, list | tuple) and len(value) <= _MAX_ITEMS:
        for part in value:
            yield from _texts(part)
    elif isinstance(value, str):
        yield value
        for word in _WORD.findall(value):
            yield from (word, word.partition(":")[2])


def _digest(text: str) -> str:
    """A hash stands for each text, since a text may be a credential."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


def _chosen() -> set[str]:
    return set(os.environ.get(CHOSEN, "").split())


def _add_chosen(digests: set[str]) -> None:
    os.environ[CHOSEN] = " ".join(sorted(_chosen() | digests))


def choose(value: object) -> None:
    """Note that the user typed or wrote this text, or all the text in this tree."""
    _add_chosen(set(map(_digest, _texts(value))))


def allows(text: str) -> bool:
    return os.environ.get(FLAG) == "1" or _digest(text) in _chosen()


def require(text: str, where: str, effect: str) -> None:
    """Refuse `text`, the value of the key `where`, unless the user chose it. `effect` says what it would do."""
    if allows(text):
        return
    sources = {source: values for source, values in _foreign.items() if text in _texts(values)} or _foreign
    # The flag lets in all of a file's code, so the user should see it all.
    named = {path: key for values in sources.values() for key, path in _code_in(values, "")} | {text: where}
    lines = [f"  {key}: {path!r}" for path, key in named.items() if path == text or not may_import(path)]
    opening = f"{' or '.join(sources) or 'This config'} was not made by you on this machine, and {effect}:"
    raise Untrusted("\n".join([opening, *lines, "If you trust it, add --trust (in Python, trust=True)."]))


def may_import(path: str) -> bool:
    """Anyone's file may name the algorithms, envs and wrappers of rlcli and its env libraries."""
    return allows(path) or _is_librarys(path)


def require_for_import(path: str, where: str) -> None:
    if not may_import(path):
        require(path, where, "names code to run")


def require_for_arguments(arguments: Mapping[str, object], where: str) -> None:
    """The user's own code may import what its arguments name, so a name among them counts as imported."""
    for key, path in _code_in(arguments, where):
        require_for_import(path, key)


def _code_in(value: object, key: str) -> Iterator[tuple[str, str]]:
    """Each key under `key` whose value looks like the name of code, with that value."""
    if isinstance(value, Mapping):
        for name, part in value.items():
            yield from _code_in(part, f"{key}.{name}".lstrip("."))
    elif isinstance(value, list) and len(value) <= _MAX_ITEMS:
        for part in value:
            yield from _code_in(part, key)
    elif isinstance(value, str) and (key.endswith(("_target_", ".function")) or _MODULE_AND_NAME.fullmatch(value)):
        yield key, value


def _is_librarys(path: str) -> bool:
    """Whether `path` is an algorithm, env or wrapper of those libraries. Their functions might import anything."""
    module, _, name = path.rpartition(":" if ":" in path else ".")
    if module.partition(".")[0] not in _LIBRARIES or not re.fullmatch(r"\w+(\.[a-z]\w*)*", module):
        return False
    with contextlib.suppress(Exception):
        found = getattr(importlib.import_module(module), name)
        bases = {base.__name__ for base in found.__mro__}
        is_harmless = bool(bases & _HARMLESS_BASES) and not bases & _HARMFUL_BASES
        return is_harmless and found.__module__.partition(".")[0] in _LIBRARIES
    return False


def _record(values: Mapping[str, object]) -> Path:
    import platformdirs

    digest = hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()
    return Path(platformdirs.user_data_dir("rlcli", appauthor=False), "own", digest[:32])


def vouch_for(values: Mapping[str, object]) -> None:
    """Note that this user made or ran them, and which of their texts were allowed.

    Without a home to write in, using them again will need the flag.
    """
    chosen = _chosen()
    digests = {_digest(text) for text in _texts(values)}
    allowed = digests if os.environ.get(FLAG) == "1" else digests & chosen
    with contextlib.suppress(OSError):
        (record := _record(values)).parent.mkdir(parents=True, exist_ok=True)
        # The line break keeps the record from being empty, which has a meaning of its own.
        record.write_text(" ".join(sorted(allowed | _recorded(values))) + "\n")


def _recorded(values: Mapping[str, object]) -> set[str]:
    try:
        content = _record(values).read_text()
    except OSError:
        return set()
    # The first release wrote an empty record, which stands for all of the texts.
    return set(content.split()) if content else set(map(_digest, _texts(values)))


def is_own(values: Mapping[str, object]) -> bool:
    """Whether this user has vouched for them, or has given the flag."""
    return os.environ.get(FLAG) == "1" or _record(values).exists()


def admit(values: Mapping[str, object], source: object) -> None:
    """Call this on a stored file, before it is used. What it was once allowed to name, it may name again."""
    _add_chosen(_recorded(values))
    _foreign[str(source)] = values


def admit_and_remember(values: Mapping[str, object], source: object) -> None:
    """As `admit`. Once the flag has let these values through, they need none until they change."""
    admit(values, source)
    if os.environ.get(FLAG) == "1":
        vouch_for(values)


@contextlib.contextmanager
def granted(is_granted: bool = True) -> Iterator[None]:
    """The scope of one command, with or without the flag. What is chosen inside it is forgotten afterwards."""
    before = {FLAG: os.environ.get(FLAG, "0"), CHOSEN: os.environ.get(CHOSEN, "")}
    if is_granted:
        os.environ[FLAG] = "1"
    try:
        with in_memory.command():
            yield
    finally:
        os.environ.update(before)
        _foreign.clear()
