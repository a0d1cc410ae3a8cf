"""Typed schemas for config, and errors that name the key."""

import enum
import functools
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_type_hints

import pydantic
from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, PlainValidator
from pydantic_core import ErrorDetails

from rlcli.base.errors import UsageError, suggest
from rlcli.base.schedule import Schedule
from rlcli.base.trees import Tree, select


class Mark(enum.Enum):
    """A rule about a key, which stands on its field: `n_epochs: Annotated[Size, Mark.ADJUSTABLE]`."""

    # A resumed run, or a continued study, may change it.
    ADJUSTABLE = enum.auto()
    # It holds a mapping whose keys are the user's to choose.
    OPEN = enum.auto()
    # It is handed to the user's own code or server, so it may hold credentials.
    ARGUMENTS = enum.auto()
    # It shapes what is learned, so a published preset holds it.
    PRESET = enum.auto()
    # It suits a run to one machine, so a published preset leaves it out.
    MACHINE = enum.auto()
    # A study may search over the keys under it.
    SEARCHABLE = enum.auto()
    # It has no effect on a result, so the runs of one study may differ in it.
    INCIDENTAL = enum.auto()


@dataclass(frozen=True)
class Needs:
    """Stands on a field that has an effect only where another key is on: `Annotated[Size, Needs("net.memory")]`."""

    key: str


class Settings(pydantic.BaseModel):
    """A part's config. Defaults live in `conf/`, so a field has one here only if stored runs may lack it."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, serialize_by_alias=True
    )

    @classmethod
    def keys_marked(cls, mark: Mark) -> list[str]:
        """The dotted keys that bear `mark`, here and in each section. A marked section stands for all of its keys."""
        keys = []
        for name, field in cls.model_fields.items():
            if any(item is mark for item in field.metadata):
                keys.append(name)
            elif isinstance(field.annotation, type) and issubclass(field.annotation, Settings):
                keys += [f"{name}.{key}" for key in field.annotation.keys_marked(mark)]
        return keys

    @classmethod
    def unmet_needs(cls, config: Tree) -> dict[str, str]:
        """For each key that bears `Needs`, the key that it needs, if that is off in the run's `config`."""
        fields = cls.model_fields.items()
        needs = {name: item.key for name, field in fields for item in field.metadata if isinstance(item, Needs)}
        return {name: needed for name, needed in needs.items() if not select(config, needed)}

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


def _whole(value: object) -> object:
    """Accepts 1e6, which YAML and the command line may hand over as text."""
    if isinstance(value, bool):
        raise ValueError("should be a whole number")
    try:
        return float(value) if isinstance(value, str) and "e" in value.lower() else value
    except ValueError:
        return value


def within(low: float = -math.inf, high: float = math.inf, *, above: bool = False) -> PlainValidator:
    """Accepts a number or a schedule that stays in a range. With `above`, it may end on `low` but not start there."""

    def check(value: object) -> Schedule:
        schedule = Schedule.parse(value)
        ends = schedule.start, schedule.end
        if min(ends) < low or max(ends) > high or (above and max(ends) == low):
            lower = f"above {low:g}" if above else f"at least {low:g}"
            upper = f" and at most {high:g}" if high < math.inf else ""
            raise ValueError(f"should be {lower}{upper}")
        return schedule

    return PlainValidator(check)


# Whole numbers: a Count may be 0, and a Size may not.
Count = Annotated[int, Field(ge=0), BeforeValidator(_whole)]
Size = Annotated[int, Field(ge=1), BeforeValidator(_whole)]
Text = Annotated[str, Field(coerce_numbers_to_str=True, min_length=1)]
Probability = Annotated[float, Field(ge=0, le=1)]
NonNegative = Annotated[float, Field(ge=0)]
LowerCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)

# Each of these is written as a number or as a schedule, and is read as a Schedule.
_WRITTEN = PlainSerializer(Schedule.written)
Hyperparameter = Annotated[Schedule, within(), _WRITTEN]
NonNegativeSchedule = Annotated[Schedule, within(0), _WRITTEN]
PositiveSchedule = Annotated[Schedule, within(0, above=True), _WRITTEN]
FractionSchedule = Annotated[Schedule, within(0, 1), _WRITTEN]

Model = TypeVar("Model", bound=pydantic.BaseModel)


def validate(schema: type[Model], values: object, where: str = "") -> Model:
    try:
        return schema.model_validate(values)
    except pydantic.ValidationError as error:
        # A union reports one problem per alternative: the last names the widest.
        problems = dict(_word(schema, values, problem, where) for problem in error.errors())
        raise UsageError("\n".join(problems.values())) from None


def _word(schema: object, values: object, problem: ErrorDetails, where: str) -> tuple[str, str]:
    """The dotted key that one of pydantic's problems is about, and a sentence on it."""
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
    if Schedule.is_written(problem["input"]) and problem["type"] in ("float_parsing", "int_parsing"):
        return key, f"{key}={problem['input']}: this key takes one number, and can't follow a schedule."
    hint = " For no value, write null." if problem["input"] in ("None", "none") else ""
    return key, f"{key}={problem['input']!r}: {message}.{hint}"


@functools.cache
def _schema_of(factory: Callable[..., object]) -> type[Settings]:
    hints = get_type_hints(factory, include_extras=True)
    fields: dict[str, Any] = {
        name: (hints[name], ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in inspect.signature(factory).parameters.items()
    }
    return pydantic.create_model(factory.__name__, __base__=Settings, **fields)


def checked_arguments(dataclass: Callable[..., object], arguments: Mapping[str, object], where: str) -> dict[str, Any]:
    """`arguments` for a dataclass, converted to the types of its fields."""
    return dict(validate(_schema_of(dataclass), arguments, where))
