"""A table of policies by scenarios as text, as CSV files and as one page."""

import math
import textwrap
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rlcli.base.console import counted, plain
from rlcli.base.files import safe_name
from rlcli.report import page
from rlcli.report.estimates import Estimate
from rlcli.report.plots import figure_of, new_axes, save
from rlcli.report.scenarios.table import Line, Scenario, Table, mean_of
from rlcli.report.tables import write_csv

HEADER = "policy", "mean", "difference", "verdict", "wins", "worst tenth", "worst"
_WORST_CASES = 3
_MAX_PRINTED_METRICS = 4
_MAX_CHARACTERS_OF_A_VALUE = 60
_METHOD = (
    "In a scenario every policy plays the same episodes. A difference is a policy's score less the first policy's, "
    "episode by episode, and wins counts the episodes in which it is above 0. Brackets hold Student's 95% interval for "
    "a mean over episodes. They speak of these policies, and not of others that another seed would train."
)


def cells(line: Line) -> list[str]:
    """A row of the table that `HEADER` heads."""
    wins = "" if line.wins is None else f"{line.wins} of {len(line.games)}"
    worst = _number(line.worst_tenth), _number(line.scores[line.worst_first[0]])
    difference = "" if line.difference is None else _with_interval(line.difference)
    return [line.policy, _with_interval(line.mean), difference, line.verdict, wins, *worst]


def _with_interval(estimate: Estimate) -> str:
    value, low, high = map(_number, estimate)
    return f"{value} [{low} to {high}]" if low else value


def printed(table: Table) -> tuple[list[str], list[list[str]]]:
    """The header and the rows for a terminal, which has room for only a few of the env's metrics."""
    names = table.info_names[:_MAX_PRINTED_METRICS]
    rows = [[line.scenario, *cells(line), *(_number(line.info_mean(name)) for name in names)] for line in table.lines]
    return ["scenario", *HEADER, *names], rows


def _number(value: float) -> str:
    return "" if math.isnan(value) else plain(value, 4)


def write(folder: Path, table: Table) -> None:
    for name, rows in (("episodes", table.episode_rows()), ("summary", table.summary_rows())):
        columns = list(dict.fromkeys(column for row in rows for column in row))
        write_csv(folder / f"{name}.csv", columns, [[row.get(column, "") for column in columns] for row in rows])
    parts = [*map(page.warning, table.warnings), page.paragraph(_METHOD)]
    for number, (name, scenario) in enumerate(table.scenarios.items(), 1):
        parts += _section(name, scenario, table.lines_of(name), folder / f"{number}-{safe_name(name)[:80]}")
    if any(table.wrappers.values()):
        stacks = [[policy, ", ".join(names) or "none"] for policy, names in table.wrappers.items()]
        parts += [page.heading("What each policy sees"), page.table(["policy", "its own wrappers"], stacks)]
    policies = counted(len(table.wrappers), "policy", "policies")
    envs = ", ".join(dict.fromkeys(scenario.env for scenario in table.scenarios.values()))
    page.write(folder / "index.html", f"{policies} on {envs}", parts)


def _section(name: str, scenario: Scenario, lines: list[Line], stem: Path) -> Iterator[str]:
    first, *others = lines
    yield page.heading(f"Scenario {name}")
    changes = ", ".join(_setting(key, value) for key, value in scenario.changes.items() if value != {})
    scoring = f"{counted(len(first.games), 'episode')}, scored by {scenario.metric}"
    yield page.paragraph(f"{scoring}, with {changes}." if changes else f"{scoring}.")
    yield page.table(HEADER, map(cells, lines))

    scores = {line.policy: line.scores for line in lines}
    yield _figure(f"Each episode's {scenario.metric}", scores, 0, stem.with_name(f"{stem.name}-scores.png"))
    if others:
        differences = {line.policy: line.differences for line in others if line.differences is not None}
        yield _figure(f"Difference from {first.policy}", differences, 1, stem.with_name(f"{stem.name}-differences.png"))

    if names := list(dict.fromkeys(key for line in lines for game in line.games for key in game.info)):
        yield page.paragraph("The env's own metrics, as means over episodes:")
        rows = [[line.policy, *(_number(line.info_mean(key)) for key in names)] for line in lines]
        yield page.table(["policy", *names], rows)
    yield page.paragraph("Each policy's worst episodes:")
    header = ["policy", "episode", "seed", scenario.metric, "length", "difference"]
    yield page.table(header, (row for line in lines for row in _worst_cases(line)))


def _setting(key: str, value: object) -> str:
    if key == "eval.cases" and value:
        return "listed cases"
    return f"{key}={textwrap.shorten(str(value), _MAX_CHARACTERS_OF_A_VALUE, placeholder='…')}"


def _worst_cases(line: Line) -> Iterator[list[str]]:
    """Its lowest scores, and the episode in which it fell furthest behind the first policy."""
    places = line.worst_first[:_WORST_CASES]
    if line.differences is not None and (line.differences < 0).any():
        places.append(int(np.nanargmin(line.differences)))
    for place in dict.fromkeys(places):
        game = line.games[place]
        difference = "" if line.differences is None else _number(line.differences[place])
        seed = "" if game.seed is None else str(game.seed)
        yield [line.policy, str(game.episode), seed, _number(line.scores[place]), str(game.length), difference]


def _figure(title: str, values: dict[str, np.ndarray], first_colour: int, path: Path) -> str:
    """A row of dots for each policy, under the mean and its interval. Differences begin at the second colour."""
    axes = new_axes(title, "dots: episodes; bar: the mean and its 95% interval", "")
    jitter = np.random.default_rng(0)
    for row, own in enumerate(values.values()):
        heights = row + jitter.uniform(-0.25, 0.25, len(own))
        axes.plot(own, heights, "o", color=f"C{first_colour + row}", alpha=0.45, markersize=4, markeredgewidth=0)
        mean = mean_of(own)
        axes.plot([mean.low, mean.high], [row, row], color="black", linewidth=2)
        axes.plot(mean.value, row, "|", color="black", markersize=14, markeredgewidth=2)
    if first_colour:
        axes.axvline(0, color="0.3", linestyle="--", linewidth=1)
    axes.set_yticks(range(len(values)), [_tail(policy) for policy in values], parse_math=False)
    axes.set_ylim(len(values) - 0.5, -0.5)
    axes.grid(False, axis="y")
    figure_of(axes).set_figheight(1.4 + 0.5 * (len(values) + first_colour))
    save(axes, path)
    return page.image(path, title)


def _tail(name: str, width: int = 30) -> str:
    """Paths differ at their ends."""
    return name if len(name) <= width else f"…{name[1 - width :]}"
