"""A comparison as files: figures, CSV and one self-contained page."""

import base64
import csv
import html
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from rlcli.base.files import safe_name, write_atomically
from rlcli.report.compare import curves
from rlcli.report.compare.summary import Groups, Line
from rlcli.report.plots import save

HEADER = "env", "group", "runs", "mean", "median", "IQM", "P(beats first)"
_STYLE = """
body { font: 15px system-ui, sans-serif; margin: 2rem auto; max-width: 75rem; padding: 0 1rem; color: #222 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .35rem .7rem; border-bottom: 1px solid #ddd }
img { width: 49%; min-width: 20rem } .warning { background: #fff4d6; padding: .5rem .7rem }
"""


def cells(line: Line) -> list[str]:
    return [
        str(cell)
        for cell in (line.env, line.label, line.runs, line.mean, line.median, line.iqm, line.improvement or "")
    ]


def _write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    def inert(cell: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        if isinstance(cell, float) and math.isnan(cell):
            return ""
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    write_atomically(path, text.getvalue())


def write(folder: Path, groups: Groups, metric: str, lines: list[Line], warnings: list[str]) -> None:
    names = [f"{name}{end}" for name in ("mean", "median", "iqm", "improvement") for end in ("", "_low", "_high")]
    rows = (
        [line.env, line.label, line.runs, *line.mean, *line.median, *line.iqm, *(line.improvement or [""] * 3)]
        for line in lines
    )
    _write_csv(folder / "summary.csv", [["env", "group", "runs", *names], *rows])
    runs = [
        [
            record.name,
            env,
            label,
            record.config.get("seed"),
            record.rows[-1]["step"],
            record.score(metric),
            record.is_finished,
        ]
        for env, own in groups.items()
        for label, records in own.items()
        for record in records
    ]
    _write_csv(folder / "runs.csv", [["run", "env", "group", "seed", "steps", "score", "finished"], *runs])

    colours = {label: f"C{index}" for index, label in enumerate(dict.fromkeys(line.label for line in lines))}
    pictures = []
    for env, own in groups.items():
        for axis, ending in (("step", "steps"), ("seconds", "time")):
            axes, stem = curves.draw(env, own, metric, axis, colours), f"{safe_name(env)}-{ending}"
            for kind in ("png", "pdf"):
                save(axes, folder / f"{stem}.{kind}")
            picture = base64.b64encode((folder / f"{stem}.png").read_bytes()).decode()
            pictures.append(f'<img alt="{html.escape(env)} by {ending}" src="data:image/png;base64,{picture}">')

    def row(tag: str, texts: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"

    page = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>rlcli compare</title><style>{_STYLE}</style><h1>Final {html.escape(metric)} of {len(runs)} runs</h1>",
        *(f'<p class="warning">{html.escape(warning)}</p>' for warning in warnings),
        f"<table>{row('th', HEADER)}{''.join(row('td', cells(line)) for line in lines)}</table>",
        "<p>Brackets and bands are 95% bootstrap intervals over runs. IQM is the mean of the middle half.</p>",
        *pictures,
    ]
    write_atomically(folder / "index.html", "\n".join(page) + "\n")
