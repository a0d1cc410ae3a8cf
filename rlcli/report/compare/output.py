"""A comparison as files: figures, CSV and one self-contained page."""

import hashlib
from pathlib import Path

from rlcli.base.files import safe_name
from rlcli.report import page
from rlcli.report.compare import curves
from rlcli.report.compare.groups import Groups
from rlcli.report.compare.summary import Line
from rlcli.report.plots import save
from rlcli.report.tables import write_csv

HEADER = "env", "group", "runs", "mean", "median", "IQM", "P(beats first)"


def cells(line: Line) -> list[str]:
    """A row of the table that `HEADER` heads."""
    values = line.env, line.label, line.runs, line.mean, line.median, line.iqm, line.improvement or ""
    return [str(value) for value in values]


def write(folder: Path, groups: Groups, metric: str, lines: list[Line], warnings: list[str]) -> None:
    _write_summary(folder / "summary.csv", lines)
    runs = _run_rows(groups, metric)
    write_csv(folder / "runs.csv", ["run", "env", "group", "seed", "steps", "score", "finished"], runs)
    images = _write_figures(folder, groups, metric, lines)
    parts = [
        *map(page.warning, warnings),
        page.table(HEADER, map(cells, lines)),
        page.paragraph("Brackets and bands are 95% bootstrap intervals over runs. IQM is the mean of the middle half."),
        *images,
    ]
    page.write(folder / "index.html", f"Final {metric} of {len(runs)} runs", parts)


def _write_summary(path: Path, lines: list[Line]) -> None:
    header = ["env", "group", "runs"]
    for name in ("mean", "median", "iqm", "improvement"):
        header += [name, f"{name}_low", f"{name}_high"]
    rows = []
    for line in lines:
        improvement = line.improvement or ("", "", "")
        rows.append([line.env, line.label, line.runs, *line.mean, *line.median, *line.iqm, *improvement])
    write_csv(path, header, rows)


def _run_rows(groups: Groups, metric: str) -> list[list[object]]:
    rows = []
    for env, by_label in groups.items():
        for label, records in by_label.items():
            for record in records:
                seed, steps = record.config.get("seed"), record.rows[-1]["step"]
                rows.append([record.name, env, label, seed, steps, record.score(metric), record.is_finished])
    return rows


def _write_figures(folder: Path, groups: Groups, metric: str, lines: list[Line]) -> list[str]:
    """Returns each as an `<img>` that holds its own picture. A group has the same colour in all of them."""
    labels = dict.fromkeys(line.label for line in lines)
    colours = {label: f"C{index}" for index, label in enumerate(labels)}
    images = []
    for env, by_label in groups.items():
        for axis, axis_name in (("step", "steps"), ("seconds", "time")):
            axes = curves.draw(env, by_label, metric, axis, colours)
            stem = f"{_file_stem(env)}-{axis_name}"
            save(axes, folder / f"{stem}.png")
            save(axes, folder / f"{stem}.pdf")
            images.append(page.image(folder / f"{stem}.png", f"{env} by {axis_name}"))
    return images


def _file_stem(task: str) -> str:
    """A task's name may hold paths and long arguments. A hash keeps two that look alike apart."""
    if " (" not in task:
        return safe_name(task)
    return f"{safe_name(task)[:80]}{hashlib.sha256(task.encode()).hexdigest()[:6]}"
