"""`key=value` words, in Hydra's grammar."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from rlcli.base.errors import UsageError
from rlcli.base.trees import flatten

# A dotted key or a group, after an optional +, ++ or ~.
_KEY = re.compile(r"(\+{1,2}|~)?[\w$][\w$./@-]*")
# A list with no quotes, lists or mappings inside it.
_PLAIN_LIST = re.compile(r"\[[^\[\]{}'\"]*\]")


@dataclass(frozen=True)
class Override:
    key: str
    # For a sweep, the text after the equals sign.
    value: object
    # The whole word, quoted where need be so that Hydra can read it.
    line: str
    # It began with +.
    adds: bool = False
    # It began with ~.
    removes: bool = False
    # It gives several values, one for each job of a multirun.
    sweeps: bool = False

    @property
    def is_for_hydra(self) -> bool:
        return self.key.startswith(("hydra/", "hydra."))


@functools.cache
def parser() -> OverridesParser:
    return OverridesParser.create()


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def parse(word: str) -> Override:
    key, equals, text = word.partition("=")
    lacks_value = not equals and not key.startswith("~")
    if not _KEY.fullmatch(key) or lacks_value:
        raise UsageError(f"{word} is not an override, which is written KEY=VALUE. --help lists the keys.")

    # Schedules, and paths with accents or brackets, are beyond Hydra's grammar. They are read as text.
    line = word
    try:
        parsed = parser().parse_override(line)
    except HydraException as error:
        if _PLAIN_LIST.fullmatch(text):
            items = [quoted(item.strip()) for item in text[1:-1].split(",")]
            return parse(f"{key}=[{','.join(items)}]")
        is_meant_as_grammar = text.startswith(("[", "{", "'", '"')) or key.lstrip("+").startswith("space.")
        if is_meant_as_grammar:
            cause = str(error).partition("\n")[0]
            raise UsageError(f"Can't read {word}: {cause}") from None
        line = f"{key}={quoted(text)}"
        parsed = parser().parse_override(line)

    name = parsed.key_or_group
    if not parsed.is_sweep_override():
        adds = parsed.is_add() or parsed.is_force_add()
        return Override(name, parsed.value(), line, adds=adds, removes=parsed.is_delete())
    if name.startswith("space."):
        # This is a range for a study to draw from. Quoting it keeps a multirun from expanding it.
        return Override(name, text, f"{key}={quoted(text)}", adds=True)
    return Override(name, text, line, sweeps=True)


def written(value: object) -> str:
    """A Python value in Hydra's grammar."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(written, value)) + "]"
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return str(value)
    return quoted(str(value))


def words(values: Mapping[str, object]) -> list[str]:
    """The overrides that set each leaf of `values`."""
    return [f"{key}={written(value)}" for key, value in flatten(values).items()]
