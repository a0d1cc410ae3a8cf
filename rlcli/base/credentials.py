"""Credentials stay in the environment. Messages hide them, and a config holds only the variable's name."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.trees import is_under

# A name is matched in lower case, with an underscore between its words. These may also end a run-together word.
_SECRETS = r"(password|passwd|passphrase|secret|token|(api|access|private|secret|licen[cs]e)_?key|credentials?)"
_SECRET_ANYWHERE = re.compile(rf"{_SECRETS}(_|$)")
_SECRET_AT_END = re.compile(rf"({_SECRETS}|(^|_)(pass|pwd|auth|authorization|bearer|cookies?|secrets|passwords))$")
_BETWEEN_WORDS = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])")
# The keys of an entry that say what it is. They are no arguments.
_NEVER_SECRET = "_target_", "type", "function"
# A smaller number that is called a token is a word of a vocabulary, or a player's piece.
_MIN_NUMERIC_TOKEN = 1_000_000

_URL_USER = re.compile(r"(?<=://)(?:[^/\s:@]*:(?!\d+/)\S+|[^/\s]+)(?=@[^@/\s]+)")
_URL_PARAMETER = re.compile(
    r"([?&][\w-]*(?:password|secret|token|key|signature)[\w-]*=|[?&]sig=)[^&\s]+", re.IGNORECASE
)
_DSN_PASSWORD = re.compile(r"((?:^|[\s;])(?:password|pwd)=)[^;\s]+", re.IGNORECASE)
# A command line, a header or some JSON that holds one: `--token X`, `Authorization: Bearer X`, `"password": "X"`.
_SECRET_IN_TEXT = re.compile(
    r"(password|passwd|secret|token|api[-_]?key|authorization)[\"']?\s*[=:]\s*\S"
    r"|--[\w-]*(password|secret|token|key) \S",
    re.IGNORECASE,
)
# A name that ends in `key` may be a mapping's, so it counts only with a value that looks drawn at random.
_RANDOM_TEXT = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-]{20,}")
_REFERENCE = re.compile(r"<from the environment: (\w+)(, a number)?>")
# Shorter values, such as "true", would be hidden wherever they occur.
_MIN_LENGTH = 8
# A value that is known to be a credential is hidden from this length, where it stands as a word of its own.
_MIN_CONCEALED_LENGTH = 5
# Lists the variables that configs refer to.
_CONCEALED = "RLCLI_CONCEALED"
# The prefixes of the variables that say where the stores are, and how to enter them.
_CARRIED = "MLFLOW_", "PG", "MINARI_", "RLCLI_TRUST"


@dataclass(frozen=True)
class Marks:
    """The keys that the user has said are credentials, and those that they have said are not."""

    conceal: Sequence[str] = ()
    reveal: Sequence[str] = ()


def _plain(name: str) -> str:
    """`accessToken`, `ACCESS_TOKEN` and `access-token2` are all `access_token`."""
    return _BETWEEN_WORDS.sub("_", name).strip("_").lower()


def _concealed_variables() -> dict[str, str]:
    return {name: os.environ[name] for name in os.environ.get(_CONCEALED, "").split() if name in os.environ}


def redact(text: str) -> str:
    text = _URL_USER.sub("***", text)
    text = _DSN_PASSWORD.sub(r"\1***", _URL_PARAMETER.sub(r"\1***", text))
    for name, value in os.environ.items():
        if (
            len(value) >= _MIN_LENGTH
            and value in text
            and not value.isdigit()
            and _SECRET_ANYWHERE.search(_plain(name))
        ):
            text = text.replace(value, "***")
    for value in _concealed_variables().values():
        if len(value) >= _MIN_CONCEALED_LENGTH:
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", "***", text)
    return text


def is_credential(key: str, value: str | float) -> bool:
    """By its name, by the name of a section or list that it is in, or by what it holds."""
    *sections, name = [part for part in key.split(".") if not part.isdigit()] or [""]
    if name in _NEVER_SECRET:
        return False
    if any(_SECRET_AT_END.search(_plain(section)) for section in sections):
        return True
    name = _plain(name)
    if isinstance(value, str):
        is_random_key = name.endswith("key") and _RANDOM_TEXT.fullmatch(value)
        by_name = _SECRET_ANYWHERE.search(name) or _SECRET_AT_END.search(name) or is_random_key
        return bool(by_name or _SECRET_IN_TEXT.search(value)) or redact(value) != value
    if name.endswith(("token", "pass")):
        return abs(value) >= _MIN_NUMERIC_TOKEN
    return bool(_SECRET_AT_END.search(name))


def for_other_hosts() -> dict[str, str]:
    """The variables that a job needs where it inherits none. They must travel in memory alone."""
    carried = {name: value for name, value in os.environ.items() if name.startswith(_CARRIED) or name == _CONCEALED}
    return carried | _concealed_variables()


def conceal(value: object, key: str, marks: Marks) -> Any:
    """Move each credential among these arguments into the environment, which helper processes inherit."""
    if is_under(key, marks.reveal):
        return value
    if isinstance(value, Mapping):
        return {name: conceal(part, f"{key}.{name}", marks) for name, part in value.items()}
    if isinstance(value, list):
        # In a command's words, as in [--password, X], the flag names what follows it.
        flags = [index for index, part in enumerate(value) if _is_secret_flag(part)]
        marks = Marks([*marks.conceal, *(f"{key}.{index + 1}" for index in flags)], marks.reveal)
        return [conceal(part, f"{key}.{index}", marks) for index, part in enumerate(value)]
    if isinstance(value, bool) or not isinstance(value, str | int | float) or value == "":
        return value
    if is_reference(value) or re.fullmatch(r"\$\{[\w.]+\}", str(value)):
        return value
    if not (is_under(key, marks.conceal) or is_credential(key, value)):
        return value
    variable = _variable_for(key, str(value))
    reference = f"<from the environment: {variable}{'' if isinstance(value, str) else ', a number'}>"
    trust.choose(reference)
    return reference


def _is_secret_flag(word: object) -> bool:
    is_flag = isinstance(word, str) and word.startswith("-") and "=" not in word
    return is_flag and _SECRET_AT_END.search(_plain(str(word))) is not None


def _variable_for(key: str, value: str) -> str:
    """The variable that holds `value` already, or else a new one that is named after `key`."""
    own = "RLCLI_" + re.sub(r"\W", "_", key).upper()
    # Any variable may hold a short value by chance.
    candidates = [name for name in os.environ if len(value) >= _MIN_LENGTH or name.startswith(own)]
    holders = sorted(name for name in candidates if os.environ[name] == value)
    if not holders and own in os.environ:
        # Another job of a multirun has another value here.
        own += f"_{sum(name.startswith(own) for name in os.environ)}"
    variable = holders[0] if holders else own
    os.environ[variable] = value
    _note_concealed(variable)
    return variable


def _note_concealed(variable: str) -> None:
    os.environ[_CONCEALED] = " ".join(sorted({variable, *os.environ.get(_CONCEALED, "").split()}))


def is_reference(value: object) -> bool:
    return isinstance(value, str) and _REFERENCE.fullmatch(value) is not None


def references(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Each key under `key` whose credential has been taken out, with the variable that holds it."""
    if isinstance(value, Mapping | list):
        for name, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from references(part, f"{key}.{name}".lstrip("."))
    elif isinstance(value, str) and (reference := _REFERENCE.fullmatch(value)):
        yield key, reference[1]


def reveal(value: object) -> Any:
    """`value` with the credentials that `conceal` took out."""
    if isinstance(value, Mapping):
        return {name: reveal(part) for name, part in value.items()}
    if isinstance(value, list):
        return [reveal(part) for part in value]
    if not (isinstance(value, str) and (reference := _REFERENCE.fullmatch(value))):
        return value
    variable, is_number = reference.groups()
    trust.require(value, "an argument", "reads your environment")
    if variable not in os.environ:
        raise UsageError(f"This config keeps a credential out of its files. Set the environment variable {variable}.")
    _note_concealed(variable)
    if not is_number:
        return os.environ[variable]
    try:
        return json.loads(os.environ[variable])
    except ValueError:
        raise UsageError(f"The environment variable {variable} should hold a number.") from None
