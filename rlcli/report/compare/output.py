"""A comparison as files: figures, CSV and one self-contained page."""

import hashlib
from pathlib import Path

from rlcli.base.console import counted
from rlcli.base.files import safe_name
from rlcli.report import page
from rlcli.report.compare import curves
from rlcli.report.compare.groups import Task
from rlcli.report.compare.labels import in_full
from rlcli.report.compare.summary import COLUMNS, Line, Summary, Table
from rlcli.report.estimates import RUNS_FOR_A_SUMMARY, RUNS_FOR_AN_INTERVAL, Estimate
from rlcli.report.numbers import written_out
from rlcli.report.plots import save
from rlcli.report.tables import write_csv

_COLOURS = [f"C{index}" for index in range(10)]
_LONGEST_FILE_STEM = 80
_HOW_TO_READ = (
    f"Brackets and bands are 95% intervals over runs. A group of under {RUNS_FOR_AN_INTERVAL} runs has none, and its "
    "runs are the thin lines. An interval knows only the runs that it is given: if one seed in five fails, five runs "
    "show no failure a third of the time.",
    "IQM is the mean of the middle half of the scores. P(beats first) is the chance that a run of the group beats "
    "one of the table's first group.",
)


def cells(table: Table) -> list[list[str]]:
    """The header, then a row for each line. A column that would be empty is left out."""
    rows = [["group", "runs", "mean", "median", "IQM", "P(beats first)", "each run"]]
    for line in table.lines:
        statistics = [_text(estimate, line.has_enough_runs) for estimate in (line.mean, line.median, line.iqm)]
        has_intervals = line.has_enough_runs and table.lines[0].has_enough_runs
        chance = _text(line.improvement, has_intervals, is_share=True) if line.improvement else ""
        rows.append([line.label, str(line.runs), *statistics, chance, _each_run(line) if table.task else ""])
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*columns, strict=True)]


def _text(estimate: Estimate, has_interval: bool, is_share: bool = False) -> str:
    value, low, high = (f"{number:.0%}" if is_share else written_out(number) for number in estimate)
    # Runs that all have the same score don't show that the next one would.
    return f"{value} [{low} to {high}]" if has_interval and low != high else value


def _each_run(line: Line) -> str:
    return "; ".join(map(written_out, sorted(line.samples[0]))) if 1 < line.runs < RUNS_FOR_A_SUMMARY else ""


def write(folder: Path, summary: Summary) -> None:
    write_csv(folder / "summary.csv", COLUMNS, summary.rows())
    runs = _run_rows(summary)
    write_csv(folder / "runs.csv", ["run", "env", "group", "seed", "steps", "score", "finished"], runs)
    parts = [*map(page.warning, summary.warnings)]
    # With several envs, the answer across them comes first.
    for table in sorted(summary.tables, key=lambda table: table.task is not None):
        header, *rows = cells(table)
        parts += [page.heading(table.title), page.table(header, rows)]
        if table.task:
            parts += [*_write_figures(folder, table.task, table.lines, summary), _in_full(table.task)]
        else:
            parts.append(page.paragraph("On each env, 0 is the lowest score of any run here, and 1 the highest."))
    parts += [page.heading("How to read this"), *map(page.paragraph, _HOW_TO_READ)]
    page.write(folder / "index.html", f"Final {summary.metric} of {counted(len(runs), 'run')}", parts)


def _in_full(task: Task) -> str:
    rows = [(group.label, in_full(group.settings)) for group in task.groups]
    if task.settings:
        rows.insert(0, (task.label, in_full(task.settings)))
    return page.folded("The labels in full", page.table(["label", "settings"], rows))


def _run_rows(summary: Summary) -> list[list[object]]:
    rows = []
    for task in summary.tasks:
        for group in task.groups:
            for run in group.records:
                seed, score = run.config.get("seed"), run.score(summary.metric)
                rows.append([run.name, task.name, in_full(group.settings), seed, run.steps, score, run.is_finished])
    return rows


def _write_figures(folder: Path, task: Task, lines: list[Line], summary: Summary) -> list[str]:
    """Returns each as an `<img>` that holds its own picture."""
    colours, stem = _colours(task, lines, summary.tasks), _file_stem(task, summary.tasks)
    figures = [
        (f"{stem}-steps", "by env steps", curves.draw_curves(task, summary.metric, False, colours)),
        (f"{stem}-time", "by time", curves.draw_curves(task, summary.metric, True, colours)),
        (f"scores-{stem}", "final scores", curves.draw_scores(task, lines, summary.metric, colours)),
    ]
    images = []
    for name, description, axes in figures:
        save(axes, folder / f"{name}.png")
        save(axes, folder / f"{name}.pdf")
        images.append(page.image(folder / f"{name}.png", f"{task.label}, {description}"))
    return images


def _colours(task: Task, lines: list[Line], tasks: list[Task]) -> list[str]:
    """A group has the same colour on every env. If there are too few for that, the first and the best get them."""
    variants = list(dict.fromkeys(in_full(group.variant) for each in tasks for group in each.groups))
    if len(variants) <= len(_COLOURS):
        return [_COLOURS[variants.index(in_full(group.variant))] for group in task.groups]
    if len(lines) <= len(_COLOURS):
        return _COLOURS[: len(lines)]
    best_first = sorted(range(1, len(lines)), key=lambda index: -lines[index].mean.value)
    # C7 is a grey too.
    chosen = dict(zip([0, *best_first], [colour for colour in _COLOURS if colour != "C7"], strict=False))
    return [chosen.get(index, curves.GREY) for index in range(len(lines))]


def _file_stem(task: Task, tasks: list[Task]) -> str:
    """A task's name may hold paths and long arguments. A hash keeps two that look alike apart."""
    stem = safe_name(task.name)
    is_unique = sum(safe_name(other.name).lower() == stem.lower() for other in tasks) == 1
    if is_unique and not task.settings and len(stem) <= _LONGEST_FILE_STEM:
        return stem
    return f"{stem[:_LONGEST_FILE_STEM]}{hashlib.sha256(task.name.encode()).hexdigest()[:6]}"
