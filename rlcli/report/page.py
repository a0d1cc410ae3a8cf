"""A report as one self-contained page. Each function escapes the text that it is given, and returns HTML."""

import base64
import html
from collections.abc import Iterable, Sequence
from pathlib import Path

from rlcli.base.files import write_atomically

_STYLE = """
body { font: 15px system-ui, sans-serif; margin: 2rem auto; max-width: 75rem; padding: 0 1rem; color: #222 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .35rem .7rem; border-bottom: 1px solid #ddd }
img { width: 49%; min-width: 20rem } .warning { background: #fff4d6; padding: .5rem .7rem }
"""


def heading(text: str) -> str:
    return f"<h2>{html.escape(text)}</h2>"


def paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"


def warning(text: str) -> str:
    return f'<p class="warning">{html.escape(text)}</p>'


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return f"<table>{_row('th', header)}{''.join(_row('td', row) for row in rows)}</table>"


def _row(tag: str, texts: Sequence[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"


def image(png: Path, description: str) -> str:
    picture = base64.b64encode(png.read_bytes()).decode()
    return f'<img alt="{html.escape(description)}" src="data:image/png;base64,{picture}">'


def write(path: Path, title: str, parts: Iterable[str]) -> None:
    """`parts` come from the functions above."""
    top = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>{html.escape(title)}</title><style>{_STYLE}</style><h1>{html.escape(title)}</h1>",
    ]
    write_atomically(path, "\n".join([*top, *parts]) + "\n")
