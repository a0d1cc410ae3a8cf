"""How runs fall into groups: by task, since scores are ranked only within one, and then by config."""

from collections.abc import Callable, Sequence

from rlcli.base.errors import UsageError, suggest
from rlcli.base.scoring import task_of
from rlcli.base.trees import Tree, flatten, is_under, merge, nest
from rlcli.report.compare.records import UNSET, Record, spellings

# By task, then by label.
Groups = dict[str, dict[str, list[Record]]]

# These keys, and all the keys under them, never put two runs in different groups.
_IGNORED = "seed", "env.workers", "out", "name", "log", "tracking", "checkpoint", "conceal", "reveal"
# Nor do these, unless they were typed. They say where the other values came from, or how often a run was looked at.
_BOOKKEEPING = "overrides", "zoo", "usual_task", "history", "eval"


def grouped(records: Sequence[Record], by: Sequence[str]) -> Groups:
    """Groups with a default setting come first, so that the others are compared with one of those."""
    known = {key for record in records for key in record.config}
    for key in by:
        if known.isdisjoint(spellings(key)):
            raise UsageError(f"by={key}: no run has that key.{suggest(key, known)}")
    tasks = _by_task(records)
    typed_keys = _typed_keys(known, list(tasks.values()))

    groups: Groups = {}
    for task, runs in sorted(tasks.items()):
        by_label: dict[str, list[Record]] = {}
        for record in runs:
            settings = [f"{key}={record.setting(key)}" for key in by]
            label = " ".join(settings or [f"{key}={_typed_setting(record, key)}" for key in typed_keys])
            by_label.setdefault(label, []).append(record)
        if not by:
            # The same command gives another config once a preset or a file has changed.
            by_label = {
                f"{label} {difference}".strip(): part
                for label, alike in by_label.items()
                for difference, part in _split(alike, _resolved_settings).items()
            }
        groups[task] = dict(sorted(by_label.items(), key=lambda item: ("=default" not in item[0], item[0])))
    return groups


def without_repeats(records: Sequence[Record], metric: str) -> list[Record]:
    """A copy of a run, or an exact repeat, is no further sample."""
    first_of: dict[str, Record] = {}
    for record in records:
        identity = _resolved_settings(record), _task_settings(record), record.config.get("seed")
        first_of.setdefault(repr((identity, record.rows[-1]["step"], record.score(metric))), record)
    return list(first_of.values())


def _by_task(records: Sequence[Record]) -> dict[str, list[Record]]:
    """A task is named after its env, and after what sets it apart from other tasks on that env."""
    tasks = {}
    for env in {record.env for record in records}:
        for difference, part in _split([record for record in records if record.env == env], _task_settings).items():
            tasks[f"{env} ({difference})" if difference else env] = part
    return tasks


def _split(records: list[Record], settings_of: Callable[[Record], Tree]) -> dict[str, list[Record]]:
    """The runs that have the same settings, under a few `KEY=VALUE` that tell them from the rest."""
    settings = [{key: _text(value) for key, value in settings_of(record).items()} for record in records]
    labels = [""] * len(records)
    for key in dict.fromkeys(key for own in settings for key in own):
        longer = [f"{label} {key}={own.get(key, UNSET)}".strip() for label, own in zip(labels, settings, strict=True)]
        if len(set(longer)) > len(set(labels)):
            labels = longer
    parts: dict[str, list[Record]] = {}
    for label, record in zip(labels, records, strict=True):
        parts.setdefault(label, []).append(record)
    return parts


def _text(value: object) -> str:
    """1e4 and 10000 are one value."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _task_settings(record: Record) -> Tree:
    config: Tree = {}
    for key, value in record.config.items():
        if is_under(key, ("env", "eval", "selfplay")):
            config = merge(config, nest(key, value), "record")
    try:
        task = task_of(config)
    except (KeyError, AttributeError):
        # MLflow's copy of a config may be incomplete.
        return {}
    # The comparison has a metric of its own.
    del task["eval"]["metric"]
    stack = {"env.wrappers": ",".join(task["env"]["wrappers"]) or "none"}
    return stack | {key: value for key, value in flatten(task).items() if value != {}}


def _resolved_settings(record: Record) -> Tree:
    skipped = *_IGNORED, *_BOOKKEEPING
    return {key: value for key, value in record.config.items() if not is_under(key, skipped)}


def _typed_keys(known: set[str], tasks: list[list[Record]]) -> list[str]:
    """The overrides that differ within a task."""
    overridden = {key.removeprefix("overrides.") for key in known if key.startswith("overrides.")}
    candidates = [key for key in sorted(overridden | {"algo"}) if key != "env" and not is_under(key, _IGNORED)]
    keys = [key for key in candidates if any(_tells_apart(key, records) for records in tasks)]
    is_one_algo = len({record.setting("algo") for records in tasks for record in records}) == 1
    return keys if keys and is_one_algo else sorted({*keys, "algo"})


def _typed_setting(record: Record, key: str) -> str:
    """A value that was left alone shows as `default`, as presets may make it differ from env to env."""
    if key == "algo" or f"overrides.{key}" in record.config:
        return record.setting(key)
    return UNSET


def _tells_apart(key: str, records: Sequence[Record]) -> bool:
    """Whether the runs differ in a key both as it was typed and in its value, which may be the default typed out."""
    typed = {_typed_setting(record, key) for record in records}
    values = {record.setting(key) for record in records}
    return len(typed) > 1 and len(values) > 1
