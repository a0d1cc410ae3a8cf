"""`key=value` words, in Hydra's grammar."""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from rlcli.base.errors import UsageError
from rlcli.base.trees import flatten
from rlcli.config.reading import THOUSANDS_COMMA, KeyPath, Spelling, Spellings

# A dotted key or a group, after an optional +, ++ or ~.
_KEY = re.compile(r"(\+{1,2}|~)?[\w$][\w$./@-]*")
# A list with no quotes, lists or mappings inside it.
_PLAIN_LIST = re.compile(r"\[[^\[\]{}'\"]*\]")
# A number or a word that is a whole value: alone, in a list or a sweep, or after a key in braces.
_BARE_VALUE = re.compile(r"(?:^|(?<=[\[,:]))\s*([\w.+-]+)\s*(?=[,\]}]|$)")

# Each holds one path or name, whatever that looks like.
PATH_KEYS = {"run", "out", "name", "init", "video", "file", "dataset", "picture", "study", "metric", "trace"}
PATH_KEYS |= {"hydra.run.dir", "algo.dataset", "eval.opponent", "eval.baseline", "eval.metric"}
# Each holds names, which may look like numbers. They also take a list, a mapping or `false`.
NAME_KEYS = {"runs", "scenarios", "envs", "experiment", "algo", "env", "zoo", "algo.name", "env.name"}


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
    spellings: Spellings = field(default_factory=dict, compare=False)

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

    bare_key = key.lstrip("+~")
    is_quoted = text.startswith(("'", '"'))
    if bare_key in PATH_KEYS and "," not in text and text.lower() not in ("", "null") and not is_quoted:
        # Hydra's escapes, such as `\ ` for a space, still hold.
        word = word if "\\" in text else f"{key}={quoted(text)}"
    elif bare_key in PATH_KEYS | NAME_KEYS and not text.startswith("{"):
        word = f"{key}={_with_quotes(text, numbers_only=bare_key in NAME_KEYS)}" if equals else word
    elif "'" not in text and '"' not in text and (split := THOUSANDS_COMMA.search(text)):
        raise UsageError(f"{word}: a comma splits {split[0]} in two. Write {split[0].replace(',', '_')}.")

    # Schedules, and paths with accents or brackets, are beyond Hydra's grammar. They are read as text.
    line = word
    try:
        parsed = parser().parse_override(line)
    except HydraException as error:
        if _PLAIN_LIST.fullmatch(text):
            items = [quoted(item.strip()) for item in text[1:-1].split(",")]
            return parse(f"{key}=[{','.join(items)}]")
        is_meant_as_grammar = text.startswith(("[", "{", "'", '"')) or bare_key.startswith("space.")
        if is_meant_as_grammar:
            cause = str(error).partition("\n")[0]
            raise UsageError(f"Can't read {word}: {cause}") from None
        line = f"{key}={quoted(text)}"
        parsed = parser().parse_override(line)

    name = parsed.key_or_group
    keys = tuple(name.split("."))
    if not parsed.is_sweep_override():
        adds = parsed.is_add() or parsed.is_force_add()
        spellings = dict(_spellings(parsed.value(), _texts_in(text, parsed.value()), keys, word))
        return Override(name, parsed.value(), line, adds=adds, removes=parsed.is_delete(), spellings=spellings)
    if name.startswith("space."):
        # This is a range for a study to draw from. Quoting it keeps a multirun from expanding it.
        return Override(name, text, f"{key}={quoted(text)}", adds=True, spellings={keys: Spelling(text, text, word)})
    return Override(name, text, line, sweeps=True)


def as_one_value(override: Override) -> Override:
    """Outside a multirun, a path may hold commas."""
    if override.sweeps and override.key in PATH_KEYS:
        return parse(f"{override.key}={quoted(str(override.value))}")
    return override


def _with_quotes(text: str, numbers_only: bool = False) -> str:
    """`text` with quotes around each value, so that Hydra leaves `1.10` as it is. Calls and quotes are left alone."""

    def quote(match: re.Match[str]) -> str:
        is_kept = match[1].lower() == "null" or (numbers_only and not match[1][0].isdigit())
        return match[0] if is_kept else quoted(match[1])

    has_other_colons = ":" in text and "{" not in text
    return text if re.search(r"['\"($]", text) or has_other_colons else _BARE_VALUE.sub(quote, text)


def _texts_in(text: str, value: object) -> object:
    """`value` again, with the text that was typed in place of each number and bool."""
    if text.startswith(("'", '"')):
        # Quotes make text of it, though a schedule may need them.
        return value if "(" in text else None
    if not isinstance(value, Mapping | list):
        return text
    try:
        return parser().parse_override(f"key={_with_quotes(text)}").value()
    except HydraException:
        return value


def _spellings(value: object, texts: object, keys: KeyPath, word: str) -> Iterator[tuple[KeyPath, Spelling]]:
    if isinstance(value, Mapping) and isinstance(texts, Mapping):
        for name in value.keys() & texts.keys():
            yield from _spellings(value[name], texts[name], (*keys, name), word)
    elif isinstance(value, list) and isinstance(texts, list):
        for index, (item, text) in enumerate(zip(value, texts, strict=True)):
            yield from _spellings(item, text, (*keys, index), word)
    elif isinstance(texts, str) and texts:
        yield keys, Spelling(texts, value, word)


def word_for(key: str, value: object) -> str:
    """The override that gives `key` this value, with quotes only where Hydra needs them."""
    with contextlib.suppress(UsageError):
        if isinstance(value, str) and not (bare := parse(f"{key}={value}")).sweeps and bare.value == value:
            return f"{key}={value}"
    return f"{key}={written(value)}"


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
