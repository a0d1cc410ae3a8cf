"""The `env` section of a config."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from rlcli.base.settings import Count, LowerCase, Scale, Settings, Size, Text

# A named entry of a stack: its arguments, or `true` for none.
Entry = Annotated[dict[str, Any], BeforeValidator(lambda value: {} if value is True else value)]


class EnvConfig(Settings):
    name: Text
    id: Text
    kwargs: dict[str, Any]
    wrappers: dict[str, Entry]
    reset_options: dict[str, Any]
    n_envs: Size
    workers: Literal["auto"] | Count
    asynchronous: bool
    timeout: Scale
    scale_actions: bool
    rebuild: bool | None
    replay_on_resume: bool
    api: Annotated[Literal["auto", "parallel", "aec"], LowerCase]
    policies: dict[str, list[Text] | Text] | Literal["shared", "separate"]
    competitive: bool | None
