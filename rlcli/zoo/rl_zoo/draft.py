"""A preset while it is being translated, and the rule that a file's text stays text."""

import re
from collections.abc import Mapping

from rlcli.base.schedule import Schedule
from rlcli.base.trees import Tree, merge, nest
from rlcli.zoo.rl_zoo.literals import Refusal

# A reference to another key or to the environment, and the stand-in for a credential.
_REFERENCE = re.compile(r"\$\{|<from the environment")
_SPECIAL_KEY = re.compile(r"_\w+_")


class Draft:
    """`values` is the preset, and `differences` says where its run isn't RL Zoo's."""

    def __init__(self) -> None:
        self.values: Tree = {}
        self.differences: list[str] = []
        # Further differences, which hold only if the env turns out to give images.
        self.with_images: list[str] = []

    def set(self, key: str, value: object) -> None:
        # Under a path of its own, `merge` keeps a null wrapper, which is meant for the config below the preset.
        self.values = merge(self.values, nest(key, value), path="preset")

    def leave_out(self, arguments: Mapping[str, object], defaults: Mapping[str, object], owner: str = "") -> None:
        """Name each of these untranslated arguments, unless it is at the default, which is what rlcli does."""
        for key, value in arguments.items():
            if key not in defaults or value != defaults[key]:
                self.differences.append(f"{owner}{key}={value} has no counterpart, and is left out")


def require_plain(value: object, where: str) -> None:
    """Refuse whatever is data to RL Zoo, but would mean something more in a preset."""
    if isinstance(value, Mapping):
        for key, part in value.items():
            require_plain(key, where)
            if _SPECIAL_KEY.fullmatch(str(key)):
                raise Refusal(f"{where} has the key {key}, which rlcli would act on")
            require_plain(part, f"{where}.{key}".lstrip("."))
    elif isinstance(value, list):
        for part in value:
            require_plain(part, where)
    elif isinstance(value, str) and (_REFERENCE.search(value) or Schedule.is_written(value)):
        raise Refusal(f"{where} holds {value[:80]!r}, which is text to RL Zoo, but not to rlcli")


def keyword_arguments(value: object, where: str) -> Tree:
    """The arguments of a Python call. Null stands for none."""
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(str(key).isidentifier() for key in value):
        raise Refusal(f"{where} should map the names of arguments to values")
    return dict(value)
