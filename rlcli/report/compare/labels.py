"""Short labels for settings, such as `ppo gamma=0.9` for `algo=ppo algo.gamma=0.9`. No two that differ look alike."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from rlcli.report.tables import printable

# The text of each value, by dotted key.
Settings = dict[str, str]

_LONGEST_VALUE = 28
_LONGEST_LABEL = 60
_DECIMAL = re.compile(r"(?<![\w.])\d+(?:\.\d+(?:e-\d+)?|e-\d+)(?![\w.])")
_WORD = re.compile(r"[\w.]+|.", re.DOTALL)
# The last part of a key that says too little by itself.
_VAGUE = "name", "id", "_target_", "every", "seed", "scale", "size"


def in_full(settings: Settings) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())


def telling_keys(everyone: Sequence[Settings]) -> list[str]:
    """A few keys that tell apart all the settings that differ. Earlier keys are preferred."""
    keys: list[str] = []
    kinds = 1
    for key in dict.fromkeys(key for settings in everyone for key in settings):
        more_kinds = len({tuple(settings.get(each) for each in [*keys, key]) for settings in everyone})
        if more_kinds > kinds:
            keys, kinds = [*keys, key], more_kinds
    return keys


def short_labels(everyone: Sequence[Settings]) -> list[str]:
    keys = list(dict.fromkeys(key for settings in everyone for key in settings))
    keys = [key for key in keys if len({settings.get(key) for settings in everyone}) > 1] or keys
    needed = telling_keys(everyone) or keys[:1]
    spare = [key for key in keys if key not in needed]
    labels = _labels(everyone, keys)
    while spare and max(map(len, labels)) > _LONGEST_LABEL:
        keys.remove(spare.pop())
        # The dots say that more differs than the label shows.
        labels = [f"{label} …" for label in _labels(everyone, keys)]
    labels = [shortened(label, _LONGEST_LABEL) for label in labels]
    # Cutting may have made two alike.
    return [
        f"{label} #{labels[: index + 1].count(label)}" if labels.count(label) > 1 else label
        for index, label in enumerate(labels)
    ]


def _labels(everyone: Sequence[Settings], keys: list[str]) -> list[str]:
    words: list[list[str]] = [[] for _ in everyone]
    for key in keys:
        values = _short_values({settings[key] for settings in everyone if key in settings})
        prefix = "" if key == "algo" else f"{_short_key(key, keys)}="
        for own_words, settings in zip(words, everyone, strict=True):
            if key in settings:
                own_words.append(prefix + values[settings[key]])
    return [" ".join(own_words) or "default" for own_words in words]


def _short_key(key: str, keys: list[str]) -> str:
    """Its shortest ending that no other key has."""
    parts = key.split(".")
    for length in range(2 if parts[-1] in _VAGUE else 1, len(parts)):
        ending = ".".join(parts[-length:])
        if sum(f".{other}".endswith(f".{ending}") for other in keys) == 1:
            return ending
    return key


def _short_values(values: Collection[str]) -> dict[str, str]:
    """Numbers get the fewest digits that keep them apart, and long values lose what they all begin with."""
    shown = {value: value for value in values}
    for digits in range(3, 18):
        rounded = {value: _DECIMAL.sub(_rounding_to(digits), value) for value in values}
        if len(set(rounded.values())) == len(values):
            shown = rounded
            break
    long_ones = [text for text in shown.values() if len(text) > _LONGEST_VALUE]
    shared = _shared_start(long_ones) if len(long_ones) > 1 else ""
    for value, text in shown.items():
        if text in long_ones:
            shown[value] = shortened(f"…{text.removeprefix(shared)}" if shared else text, _LONGEST_VALUE)
    return shown


def _shared_start(texts: list[str]) -> str:
    """In whole words, and never all of a text."""
    shared = ""
    for words in zip(*(_WORD.findall(text)[:-1] for text in texts), strict=False):
        if len(set(words)) > 1:
            break
        shared += words[0]
    return shared


def _rounding_to(digits: int) -> Callable[[re.Match[str]], str]:
    def rounded(found: re.Match[str]) -> str:
        number = float(found[0])
        text = np.format_float_positional(number, digits, fractional=number >= 1, trim="-")
        # A discount of 0.9999 is not 1.
        return found[0] if float(text).is_integer() and not number.is_integer() else text

    return rounded


def shortened(text: str, longest: int) -> str:
    """Without its middle, if it is too long."""
    text = printable(text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
