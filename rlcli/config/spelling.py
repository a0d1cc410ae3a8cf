"""Values whose meaning depends on their key: `NO` may be a country, `1.10` a version, and `100.000` a lot."""

import functools
import operator
import re
from typing import Any, cast

from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree, is_under, select
from rlcli.config.keys import ARGUMENT_KEYS
from rlcli.config.overrides import NAME_KEYS, PATH_KEYS
from rlcli.config.parameters import Wanted, wanted_by_constructor, wanted_like
from rlcli.config.reading import KeyPath, Spelling, Spellings

_THOUSANDS_POINT = re.compile(r"[1-9]\d{0,2}\.000")
_BOOLS = {"yes": True, "on": True, "no": False, "off": False}
# A call whose arguments are parted by ", " and also hold a bare comma, as in linear(0,2, 1).
_DECIMAL_COMMA_IN_CALL = re.compile(r"(?=.*, )(?=.*(?<!\d)\d,\d)[a-z]+\([^.\[\]{}]*\)")


def respell(tree: Tree, known: Tree, spellings: Spellings) -> None:
    """Give each value in `tree` the meaning that its key calls for, or refuse it."""
    for keys, spelling in spellings.items():
        if _has_decimal_comma(spelling.text):
            raise UsageError(
                f"{spelling.place}: {spelling.text} seems to hold a decimal comma. "
                "Write 0.5, or put a space after every comma."
            )
        if _is_still_there(tree, keys, spelling.value):
            meaning = _meaning(tree, known, keys, spelling)
            if meaning is not spelling.value:
                _at(tree, keys[:-1])[keys[-1]] = meaning


def _has_decimal_comma(text: str) -> bool:
    # Whole numbers are usual in a choice, and there only 0,5 is taken for a decimal.
    is_choice_of_numbers = "choice" in text and not re.search(r"\b0,\d", text)
    return _DECIMAL_COMMA_IN_CALL.fullmatch(text) is not None and not is_choice_of_numbers


def _is_still_there(tree: Tree, keys: KeyPath, value: object) -> bool:
    """A later layer may have replaced it."""
    try:
        found = _at(tree, keys)
    except (KeyError, IndexError, TypeError):
        return False
    return type(found) is type(value) and found == value


def _at(tree: Tree, keys: KeyPath) -> Any:
    return functools.reduce(operator.getitem, keys, cast(Any, tree))


def _meaning(tree: Tree, known: Tree, keys: KeyPath, spelling: Spelling) -> object:
    text, value, place = spelling
    key = ".".join(part for part in keys if isinstance(part, str))
    if value is None:
        return None
    if key in PATH_KEYS or (key in NAME_KEYS and not isinstance(value, bool)):
        return value if isinstance(value, str) else text
    if not _is_ambiguous(spelling):
        return value

    is_argument = is_under(key, ARGUMENT_KEYS)
    wanted = wanted_by_constructor(tree, keys) if is_argument else wanted_like(select(known, key))
    if _THOUSANDS_POINT.fullmatch(text) and _takes_whole_numbers(wanted, is_argument):
        whole = text.partition(".")[0]
        raise UsageError(f"{place}: {key} is a whole number, and {text} is unclear. Write {whole} or {whole}_000.")
    if is_argument and _takes_text(wanted, value):
        return text
    if is_argument and isinstance(value, str) and wanted.types == {bool}:
        return _BOOLS[text.lower()]
    return value


def _is_ambiguous(spelling: Spelling) -> bool:
    """Whether reading it lost something, or YAML and the command line read it differently."""
    text, value, _ = spelling
    if isinstance(value, bool | str):
        return text.lower() in _BOOLS
    return text != str(value)


def _takes_whole_numbers(wanted: Wanted, is_argument: bool) -> bool:
    if is_argument:
        return int in wanted.types and float not in wanted.types
    return wanted.types == {int} or wanted.default == "auto"


def _takes_text(wanted: Wanted, value: object) -> bool:
    if wanted.types != {str}:
        return False
    # A default such as "auto" often stands in for a number.
    return isinstance(value, bool) or wanted.default != "auto"
