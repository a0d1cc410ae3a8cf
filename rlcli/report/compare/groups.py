"""How runs fall into groups: by task, since scores are ranked only within one, and then by config."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rlcli.base.errors import UsageError, suggest
from rlcli.base.scoring import task_of
from rlcli.base.trees import STACKS, Tree, flatten, is_under, merge, nest
from rlcli.report.compare.labels import Settings, in_full, short_labels, shortened, telling_keys
from rlcli.report.compare.records import Record

# These keys, and all the keys under them, never put two runs in different groups.
_IGNORED = "seed", "env.workers", "out", "name", "log", "tracking", "checkpoint", "conceal", "reveal"
# Nor do these, unless they were typed. They say where the other values came from, or how often a run was looked at.
_BOOKKEEPING = "overrides", "zoo", "usual_task", "history", "eval"
_DEFAULT = "default"
_NONE = "none"
_LONGEST_ENV = 48


@dataclass
class Group:
    """Runs of one task that differ only in their seeds, or in keys that `by` leaves out."""

    records: list[Record]
    # What sets it apart from the task's other groups.
    settings: Settings
    # What it has in common with its like on other envs. A key that was left to each env's preset is `default` here.
    variant: Settings
    label: str = ""


@dataclass
class Task:
    env: str
    # What sets it apart from other tasks on the same env.
    settings: Settings
    groups: list[Group]
    label: str = ""

    @property
    def name(self) -> str:
        return f"{self.env} ({in_full(self.settings)})" if self.settings else self.env

    @property
    def records(self) -> list[Record]:
        return [record for group in self.groups for record in group.records]


def grouped(records: Sequence[Record], by: Sequence[str]) -> list[Task]:
    known = {key for record in records for key in record.config}
    for key in by:
        if known.isdisjoint(_spellings(key)):
            raise UsageError(f"by={key}: no run has that key.{suggest(key, known)}")
    parts = [
        (env, settings, runs)
        for env in sorted({record.env for record in records})
        for settings, runs in _split([record for record in records if record.env == env], _task_settings)
    ]
    runs_by_task = [runs for _, _, runs in parts]
    keys = list(by) or _typed_keys(known, runs_by_task)
    left_to_presets = [] if by else [key for key in keys if _default_varies(key, records)]

    tasks = []
    for env, settings, runs in parts:
        groups = _groups(runs, keys, left_to_presets, splits_further=not by)
        for group, label in zip(groups, short_labels([group.settings for group in groups]), strict=True):
            group.label = label
        tasks.append(Task(env, settings, groups))
    for env in {task.env for task in tasks}:
        alike = [task for task in tasks if task.env == env]
        for task, label in zip(alike, short_labels([task.settings for task in alike]), strict=True):
            task.label = shortened(env, _LONGEST_ENV) + (f" ({label})" if task.settings else "")
    return sorted(tasks, key=lambda task: task.name)


def without_repeats(records: Sequence[Record], metric: str) -> list[Record]:
    """A copy of a run, or an exact repeat, is no further sample."""
    first_of: dict[str, Record] = {}
    for record in records:
        identity = _resolved_settings(record), _task_settings(record), record.config.get("seed")
        first_of.setdefault(repr((identity, record.steps, record.score(metric))), record)
    return list(first_of.values())


def _groups(runs: list[Record], keys: list[str], left_to_presets: list[str], splits_further: bool) -> list[Group]:
    """The one with the most default values comes first, so that the others are compared with it."""
    by_values: dict[str, list[Record]] = {}
    for record in runs:
        by_values.setdefault(in_full(_values(record, keys)), []).append(record)
    groups = []
    for alike in by_values.values():
        values = _values(alike[0], keys)
        # The same command gives another config once a preset or a file has changed.
        for difference, part in _split(alike, _resolved_settings) if splits_further else [({}, alike)]:
            defaults = {key: _DEFAULT for key in left_to_presets if key in values and _is_default(key, part)}
            groups.append(Group(part, values | difference, values | defaults | difference))

    def order(group: Group) -> tuple[int, list[float | str]]:
        changes = sum(not _is_default(key, group.records) for key in group.settings if key != "algo")
        return changes, _natural_order(in_full(group.settings))

    return sorted(groups, key=order)


def _natural_order(text: str) -> list[float | str]:
    """So that 2 comes before 10."""
    parts = re.split(r"(\d+(?:\.\d+)?(?:e-\d+)?)", text)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def _split(records: list[Record], settings_of: Callable[[Record], Tree]) -> list[tuple[Settings, list[Record]]]:
    """The runs that have the same settings, under a few that tell them from the rest."""
    everyone = [{key: _text(value) for key, value in settings_of(record).items()} for record in records]
    keys = telling_keys(everyone)
    parts: dict[tuple[str, ...], list[Record]] = {}
    for settings, record in zip(everyone, records, strict=True):
        parts.setdefault(tuple(settings.get(key, _NONE) for key in keys), []).append(record)
    return [(dict(zip(keys, values, strict=True)), part) for values, part in parts.items()]


def _text(value: object) -> str:
    """As it would be typed. 1e4 and 10000 are one value."""
    if isinstance(value, list):
        return f"[{','.join(map(_text, value))}]"
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _task_settings(record: Record) -> Tree:
    config: Tree = {}
    for key, value in record.config.items():
        if key.startswith(("env.", "eval.", "selfplay")):
            config = merge(config, nest(key, value), "record")
    try:
        task = task_of(config)
    except (KeyError, AttributeError):
        # MLflow's copy of a config may be incomplete.
        return {}
    # The comparison has a metric of its own.
    del task["eval"]["metric"]
    stack = {"env.wrappers": ",".join(task["env"]["wrappers"]) or _NONE}
    return stack | {key: value for key, value in flatten(task).items() if value != {}}


def _resolved_settings(record: Record) -> Tree:
    skipped = tuple(f"{key}." for key in (*_IGNORED, *_BOOKKEEPING))
    settings = {key: value for key, value in record.config.items() if not f"{key}.".startswith(skipped)}
    # These come first, since the names of wrappers make a better label than their arguments do.
    stacks = {stack: _entries(record, stack) for stack in STACKS}
    return stacks | {key: value for key, value in settings.items() if key not in stacks}


def _entries(record: Record, stack: str) -> str:
    """The names of a run's wrappers or callbacks."""
    names = (key.removeprefix(f"{stack}.").partition(".")[0] for key in record.config if key.startswith(f"{stack}."))
    return ",".join(dict.fromkeys(names)) or _NONE


def _spellings(key: str) -> list[str]:
    """Where a flat config may hold a key's value or a group's choice, in the order of preference."""
    return [key, f"{key}.name", f"overrides.{key}"]


def _value(record: Record, key: str) -> str:
    for spelling in _spellings(key):
        if spelling in record.config:
            return _text(record.config[spelling])
    return _NONE if "." in key else _DEFAULT


def _values(record: Record, keys: list[str]) -> Settings:
    """A key that only other algorithms take is left out."""
    values = {key: _value(record, key) for key in keys}
    return {key: value for key, value in values.items() if not (key.startswith("algo.") and value == _NONE)}


def _typed_keys(known: set[str], tasks: list[list[Record]]) -> list[str]:
    """The keys that were overridden, and whose values differ within a task."""
    overridden = sorted(key.removeprefix("overrides.") for key in known if key.startswith("overrides."))
    # The choice of a group, such as `net=lstm`, shows in the values that it sets.
    candidates = [key for key in overridden if key in known or not _is_recorded(key, known)]
    candidates = [key for key in candidates if key not in ("algo", "env") and not is_under(key, _IGNORED)]
    keys = [key for key in candidates if any(len({_value(run, key) for run in runs}) > 1 for runs in tasks)]
    is_one_algo = len({_value(record, "algo") for records in tasks for record in records}) == 1
    return keys if keys and is_one_algo else ["algo", *keys]


def _is_recorded(key: str, known: set[str]) -> bool:
    """Whether the configs have the section that a group's choice fills. The group `wrappers` fills one under `env`."""
    return any(other.startswith((f"{key}.", f"env.{key}.")) for other in known)


def _is_default(key: str, records: Sequence[Record]) -> bool:
    """Whether one of the runs got its value without typing it, or a choice such as `net=lstm` that sets it."""
    section = key.partition(".")[0]
    typed = [f"overrides.{key}"] if section in ("algo", "env") else [f"overrides.{key}", f"overrides.{section}"]
    return any(record.config.keys().isdisjoint(typed) for record in records)


def _default_varies(key: str, records: Sequence[Record]) -> bool:
    """Whether an algorithm's runs got different values for a key on different envs, as presets may give them."""
    untyped = [record for record in records if _is_default(key, [record])]
    defaults = {(_value(record, "algo"), _value(record, key)) for record in untyped}
    return len(defaults) > len({algo for algo, _ in defaults}) and len({record.env for record in untyped}) > 1
