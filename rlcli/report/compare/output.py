"""A comparison as files: figures, CSV and one self-contained page."""

import base64
import csv
import hashlib
import html
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from rlcli.base.files import safe_name, write_atomically
from rlcli.report.compare import curves
from rlcli.report.compare.groups import Groups
from rlcli.report.compare.summary import Line
from rlcli.report.plots import save

HEADER = "env", "group", "runs", "mean", "median", "IQM", "P(beats first)"
_STYLE = """
body { font: 15px system-ui, sans-serif; margin: 2rem auto; max-width: 75rem; padding: 0 1rem; color: #222 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .35rem .7rem; border-bottom: 1px solid #ddd }
img { width: 49%; min-width: 20rem } .warning { background: #fff4d6; padding: .5rem .7rem }
"""


def cells(line: Line) -> list[str]:
    """A row of the table that `HEADER` heads."""
    values = line.env, line.label, line.runs, line.mean, line.median, line.iqm, line.improvement or ""
    return [str(value) for value in values]


def write(folder: Path, groups: Groups, metric: str, lines: list[Line], warnings: list[str]) -> None:
    _write_summary(folder / "summary.csv", lines)
    runs = _run_rows(groups, metric)
    _write_csv(folder / "runs.csv", ["run", "env", "group", "seed", "steps", "score", "finished"], runs)
    images = _write_figures(folder, groups, metric, lines)
    table_rows = [_html_row("th", HEADER), *(_html_row("td", cells(line)) for line in lines)]
    page = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>rlcli compare</title><style>{_STYLE}</style><h1>Final {html.escape(metric)} of {len(runs)} runs</h1>",
        *(f'<p class="warning">{html.escape(warning)}</p>' for warning in warnings),
        f"<table>{''.join(table_rows)}</table>",
        "<p>Brackets and bands are 95% bootstrap intervals over runs. IQM is the mean of the middle half.</p>",
        *images,
    ]
    write_atomically(folder / "index.html", "\n".join(page) + "\n")


def _write_summary(path: Path, lines: list[Line]) -> None:
    header = ["env", "group", "runs"]
    for name in ("mean", "median", "iqm", "improvement"):
        header += [name, f"{name}_low", f"{name}_high"]
    rows = []
    for line in lines:
        improvement = line.improvement or ("", "", "")
        rows.append([line.env, line.label, line.runs, *line.mean, *line.median, *line.iqm, *improvement])
    _write_csv(path, header, rows)


def _run_rows(groups: Groups, metric: str) -> list[list[object]]:
    rows = []
    for env, by_label in groups.items():
        for label, records in by_label.items():
            for record in records:
                seed, steps = record.config.get("seed"), record.rows[-1]["step"]
                rows.append([record.name, env, label, seed, steps, record.score(metric), record.is_finished])
    return rows


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for row in rows:
        writer.writerow([_csv_cell(value) for value in row])
    write_atomically(path, text.getvalue())


def _csv_cell(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):
        return ""
    # A spreadsheet would run text that starts like a formula, and a quote before it prevents that.
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return value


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
            picture = base64.b64encode((folder / f"{stem}.png").read_bytes()).decode()
            images.append(f'<img alt="{html.escape(env)} by {axis_name}" src="data:image/png;base64,{picture}">')
    return images


def _file_stem(task: str) -> str:
    """A task's name may hold paths and long arguments. A hash keeps two that look alike apart."""
    if " (" not in task:
        return safe_name(task)
    return f"{safe_name(task)[:80]}{hashlib.sha256(task.encode()).hexdigest()[:6]}"


def _html_row(tag: str, texts: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"
