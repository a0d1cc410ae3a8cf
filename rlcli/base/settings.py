"""Typed schemas for config, and errors that name the key."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar, get_type_hints

import pydantic
from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, PlainValidator

from rlcli.base.errors import UsageError, suggest
from rlcli.base.schedule import Schedule


class Settings(pydantic.BaseModel):
    """A part's config. Defaults live in `conf/`, so a field has one here only if stored runs may lack it."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, serialize_by_alias=True
    )

    @classmethod
    def later_keys(cls) -> dict[str, Any]:
        """The keys that stored configs may lack, here and in each section, at the values that keep their meaning."""
        keys = {}
        for name, field in cls.model_fields.items():
            if isinstance(field.annotation, type) and issubclass(field.annotation, Settings):
                if section := field.annotation.later_keys():
                    keys[name] = section
            elif not field.is_required() and field.default_factory is None:
                keys[name] = field.default
        return keys


def _whole(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    try:
        return float(value) if isinstance(value, str) and "e" in value.lower() else value
    except ValueError:
        return value


def within(low: float = -math.inf, high: float = math.inf, *, above: bool = False) -> PlainValidator:
    """Accepts a number or a schedule that stays in a range. With `above`, it may end on `low` but not start there."""

    def check(value: Any) -> Schedule:
        schedule = Schedule.parse(value)
        ends = schedule.start, schedule.end
        if min(ends) < low or max(ends) > high or (above and max(ends) == low):
            lower = f"above {low:g}" if above else f"at least {low:g}"
            raise ValueError(f"should be {lower}" + (f" and at most {high:g}" if high < math.inf else ""))
        return schedule

    return PlainValidator(check)


Count = Annotated[int, Field(ge=0), BeforeValidator(_whole)]
Size = Annotated[int, Field(ge=1), BeforeValidator(_whole)]
Text = Annotated[str, Field(coerce_numbers_to_str=True, min_length=1)]
Chance = Annotated[float, Field(ge=0, le=1)]
Scale = Annotated[float, Field(ge=0)]
LowerCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)

# A number or a schedule.
_WRITTEN = PlainSerializer(Schedule.written)
Hyperparameter = Annotated[Schedule, within(), _WRITTEN]
Weight = Annotated[Schedule, within(0), _WRITTEN]
Positive = Annotated[Schedule, within(0, above=True), _WRITTEN]
Fraction = Annotated[Schedule, within(0, 1), _WRITTEN]

Model = TypeVar("Model", bound=pydantic.BaseModel)


def validate(schema: type[Model], values: Any, where: str = "") -> Model:
    try:
        return schema.model_validate(values)
    except pydantic.ValidationError as error:
        # A union reports one problem per alternative: the last names the widest.
        problems = dict(_word(schema, values, problem, where) for problem in error.errors())
        raise UsageError("\n".join(problems.values())) from None


def _word(schema: Any, values: Any, problem: Any, where: str) -> tuple[str, str]:
    path = [where] if where else []
    siblings: list[str] = []
    for part in problem["loc"]:
        fields = getattr(schema, "model_fields", {})
        if part not in fields and not (isinstance(values, Mapping) and part in values):
            break
        siblings = [field.alias or name for name, field in fields.items()]
        schema = fields[part].annotation if part in fields else None
        values = values.get(part) if isinstance(values, Mapping) else None
        path.append(str(part))
    key = ".".join(path)
    if problem["type"] == "extra_forbidden":
        return key, f"Unknown key {key}.{suggest(problem['loc'][-1], siblings)}"
    if problem["type"] == "missing":
        return key, f"{key} needs a value."
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if isinstance(problem["input"], Mapping) and problem["type"] == "value_error":
        return key, f"{key}: {message}."
    return key, f"{key}={problem['input']!r}: {message}."


@functools.cache
def _schema_of(factory: Callable[..., Any]) -> type[Settings]:
    hints = get_type_hints(factory, include_extras=True)
    fields: dict[str, Any] = {
        name: (hints[name], ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(factory).parameters.items()
    }
    return pydantic.create_model(factory.__name__, __base__=Settings, **fields)


def checked_arguments(dataclass: Callable[..., Any], arguments: Mapping[str, Any], where: str) -> dict[str, Any]:
    """`arguments` for a dataclass, converted to the types of its fields."""
    return dict(validate(_schema_of(dataclass), arguments, where))
