"""`key=value` words, in Hydra's grammar."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from rlcli.base.errors import UsageError
from rlcli.base.trees import flatten


@dataclass(frozen=True)
class Override:
    key: str
    value: Any
    # As Hydra can read it.
    line: str
    adds: bool = False
    removes: bool = False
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
    if not re.fullmatch(r"(\+{1,2}|~)?[\w$][\w$./@-]*", key) or not (equals or key.startswith("~")):
        raise UsageError(f"Can't read {word}: an override is KEY=VALUE.")
    try:
        parsed = parser().parse_override(word)
    except HydraException as error:
        if re.fullmatch(r"\[[^\[\]{}'\"]*\]", text):
            # A list of such paths.
            return parse(f"{key}=[{','.join(quoted(item.strip()) for item in text[1:-1].split(','))}]")
        if text.startswith(("[", "{", "'", '"')) or key.lstrip("+").startswith("space."):
            cause = str(error).partition("\n")[0]
            raise UsageError(f"Can't read {word}: {cause}") from None
        # Schedules, accents and brackets in paths are beyond Hydra's grammar, but plainly text.
        parsed = parser().parse_override(word := f"{key}={quoted(text)}")
    name = parsed.key_or_group
    if parsed.is_sweep_override():
        if name.startswith("space."):
            # A distribution for the study to draw from, which no multirun may expand.
            return Override(name, text, f"{key}={quoted(text)}", adds=True)
        return Override(name, text, word, sweeps=True)
    return Override(name, parsed.value(), word, parsed.is_add() or parsed.is_force_add(), parsed.is_delete())


def written(value: Any) -> str:
    """A Python value in Hydra's grammar."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(written, value)) + "]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(value) if isinstance(value, int | float) else quoted(str(value))


def words(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}={written(value)}" for key, value in flatten(values).items()]
