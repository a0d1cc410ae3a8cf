"""The search space: from ranges to Optuna's distributions, and from a drawn point to a run's config."""

import dataclasses
import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from rlcli.base.schedule import Schedule
from rlcli.base.trees import Tree, merge, nest, select
from rlcli.config.sweeps import Range, parse_range

# Optuna's form of the values, where a list or a mapping is JSON text.
Point = dict[str, Any]


def _stored(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict) else value


def _distribution(span: Range) -> BaseDistribution:
    if span.choices:
        return CategoricalDistribution(list(dict.fromkeys(map(_stored, span.choices))))
    if isinstance(span.low, int):
        return IntDistribution(span.low, span.high, span.log, span.step or 1)
    return FloatDistribution(span.low, span.high, span.log, span.step)


class Space:
    def __init__(self, written: dict[str, Any], baseline: Tree, groups: dict[str, dict[str, Any]]) -> None:
        self.ranges = {key: parse_range(key, value) for key, value in written.items()}
        self.distributions = {key: _distribution(span) for key, span in self.ranges.items()}
        self._baseline, self._groups = baseline, groups

    def values(self, point: Point) -> Tree:
        """By key."""
        values = {}
        for key, value in point.items():
            value = next((choice for choice in self.ranges[key].choices if _stored(choice) == value), value)
            current = select(self._baseline, key)
            if (
                self.ranges[key].keeps_schedule
                and Schedule.is_written(current)
                and (old := Schedule.parse(current)).start
            ):
                value = dataclasses.replace(old, start=value, end=old.end * value / old.start).written()
            values[key] = value
        return values

    def config(self, point: Point) -> Tree:
        tree = self._baseline
        for key, value in sorted(self.values(point).items(), key=lambda item: item[0] not in self._groups):
            tree = merge(tree, self._groups[key][str(value)] if key in self._groups else nest(key, value))
        return tree

    def current(self) -> Point:
        """The baseline's own values, for those keys where the space holds them."""
        point: Point = {}
        for key, span in self.ranges.items():
            value = select(self._baseline, key)
            value = Schedule.parse(value).start if Schedule.is_written(value) else value
            if key in self._groups:
                same = [option for option, layer in self._groups[key].items() if not layer]
                point |= {key: same[0]} if same else {}
            elif span.choices:
                point |= {key: _stored(value)} if value in span.choices else {}
            elif isinstance(value, int | float) and self.distributions[key]._contains(value):
                point[key] = value
        return point

    def count(self, key: str) -> float:
        """How many values a key can take."""
        span = self.ranges[key]
        step = span.step or (1 if isinstance(span.low, int) else None)
        return len(span.choices) or (round((span.high - span.low) / step) + 1 if step else float("inf"))

    def grid(self, points: int) -> Iterator[Point]:
        axes = []
        for key, span in self.ranges.items():
            values = list(map(_stored, span.choices))
            if not values:
                spaced = np.geomspace if span.log and not span.step else np.linspace
                values = spaced(span.low, span.high, int(self.count(key)) if span.step else points).tolist()
                values = [round(value) if isinstance(span.low, int) else value for value in values]
            axes.append(dict.fromkeys(values))
        return (dict(zip(self.ranges, values, strict=True)) for values in itertools.product(*axes))
