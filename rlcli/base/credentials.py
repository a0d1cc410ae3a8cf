"""Credentials stay in the environment. Messages hide them, and a config holds only the variable's name."""

import os
import re
from collections.abc import Mapping
from typing import Any

from rlcli.base.errors import UsageError

_NAME = re.compile(
    r"(?<![a-z])(password|passwd|secret|token|api_?key|access_?key|credentials?)(?![a-z])", re.IGNORECASE
)
_URL_USER = re.compile(r"(?<=://)(?:[^/\s:@]*:(?!\d+/)\S+|[^/\s]+)(?=@[^@/\s]+)")
_URL_PARAMETER = re.compile(r"([?&][\w-]*(?:password|secret|token|key)[\w-]*=)[^&\s]+", re.IGNORECASE)
_REFERENCE = re.compile(r"<from the environment: (\w+)>")
# Shorter values, such as "true", would be hidden wherever they occur.
_MIN_LENGTH = 8
# Lists the variables that configs refer to.
_CONCEALED = "RLCLI_CONCEALED"
# The prefixes of the variables that say where the stores are, and how to enter them.
_CARRIED = "MLFLOW_", "PG", "MINARI_", "RLCLI_TRUST"


def _in_environment() -> dict[str, str]:
    return {k: v for k, v in os.environ.items() if len(v) >= _MIN_LENGTH and not v.isdigit() and _NAME.search(k)}


def redact(text: str) -> str:
    text = _URL_PARAMETER.sub(r"\1***", _URL_USER.sub("***", text))
    for value in _in_environment().values():
        text = text.replace(value, "***")
    return text


def is_credential(key: str, value: str) -> bool:
    return redact(value) != value or _NAME.search(key.rpartition(".")[2]) is not None


def for_other_hosts() -> dict[str, str]:
    """The variables that a job needs where it inherits none. They must travel in memory alone."""
    named = os.environ.get(_CONCEALED, "").split()
    return {k: v for k, v in os.environ.items() if k in named or k.startswith(_CARRIED)}


def conceal(value: object, key: str = "") -> Any:
    """Move each credential among these arguments into the environment, which helper processes inherit."""
    if isinstance(value, Mapping):
        return {name: conceal(part, f"{key}.{name}".lstrip(".")) for name, part in value.items()}
    if isinstance(value, list):
        return [conceal(part, f"{key}.{index}") for index, part in enumerate(value)]
    if not isinstance(value, str) or _REFERENCE.fullmatch(value) or re.fullmatch(r"\$\{[\w.]+\}", value):
        return value
    if not is_credential(key, value):
        return value
    own = "RLCLI_" + re.sub(r"\W", "_", key).upper()
    holders = sorted(name for name, held in os.environ.items() if held == value)
    if not holders and own in os.environ:
        # Another job of a multirun has another value here.
        own += f"_{sum(name.startswith(own) for name in os.environ)}"
    name = holders[0] if holders else own
    os.environ[name] = value
    os.environ[_CONCEALED] = " ".join(sorted({name, *os.environ.get(_CONCEALED, "").split()}))
    return f"<from the environment: {name}>"


def reveal(value: object) -> Any:
    """`value` with the credentials that `conceal` took out."""
    if isinstance(value, Mapping):
        return {name: reveal(part) for name, part in value.items()}
    if isinstance(value, list):
        return [reveal(part) for part in value]
    if not (isinstance(value, str) and (reference := _REFERENCE.fullmatch(value))):
        return value
    if reference[1] not in os.environ:
        raise UsageError(
            f"This config keeps a credential out of its files. Set the environment variable {reference[1]}."
        )
    return os.environ[reference[1]]
