"""The schema of `rlcli clean`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from rlcli.base.settings import NonNegative
from rlcli.config.commands import AsTexts, CommandConfig


class CleanConfig(CommandConfig):
    yes: bool
    what: Annotated[
        list[Literal["failed", "replays", "builds"]],
        BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    ]
    days: NonNegative
    runs: AsTexts
