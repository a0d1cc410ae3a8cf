"""Where a search begins: at the values of the presets whose tasks are most like its own."""

import contextlib
import math
from pathlib import Path

from rlcli.base.errors import UsageError
from rlcli.base.files import safe_name
from rlcli.base.trees import Tree, select
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse, quoted
from rlcli.config.reading import read_yaml
from rlcli.tuning.space import Point, SearchSpace


def starting_points(space: SearchSpace, baseline: Tree, task: Tree, composer: Composer, count: int) -> dict[str, Point]:
    """At most `count`, by the preset that each comes from. `task` is what `presets.task_traits` gives.

    Only the values in a preset's file are taken. The defaults that an older one ran with do worse than today's.
    """
    algo, points = baseline["algo"]["name"], [space.nearest_point(baseline)]
    # Where the baseline is a preset, the algorithm's defaults are a rival too.
    configs = {} if baseline["zoo"] == "none" else {"the defaults": composer([f"algo={quoted(algo)}", "zoo=none"])}
    others = _presets_by_likeness(algo, task, composer)
    # The task's own preset is either the baseline, or was declined with `zoo=none`.
    others.pop(f"{algo}/{safe_name(baseline['env']['name'])}", None)
    for name, path in others.items():
        # Someone else's preset may be broken, or name code. Neither concerns this study.
        with contextlib.suppress(UsageError):
            configs[name] = composer.library.preset(path)
    starts: dict[str, Point] = {}
    for name, config in configs.items():
        point = space.nearest_point(config)
        if len(starts) < count and point not in points:
            points.append(point)
            starts[name] = point
    return starts


def _presets_by_likeness(algo: str, task: Tree, composer: Composer) -> dict[str, Path]:
    """The algorithm's, and those of the algorithms that its file builds on, if their evidence describes a task."""
    files, _ = composer.files([parse(f"algo={quoted(algo)}")])
    found = []
    for relative in (file.path.stem for group, file in files if group == "algo"):
        for name, path in composer.library.options(f"zoo/{relative}").items():
            if (distance := _distance(task, path)) is not None:
                found.append((distance, f"{relative}/{name}", path))
    return {name: path for _, name, path in sorted(found)}


def _distance(task: Tree, preset: Path) -> tuple[int, float] | None:
    """How many traits differ, and then how far apart the sizes are."""
    try:
        other = select(read_yaml(preset), "evidence.task")
        differences = sum(task[trait] != other[trait] for trait in ("observations", "actions", "agents"))
        return differences, sum(abs(math.log(task[size] / other[size])) for size in ("inputs", "outputs"))
    except (UsageError, KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
