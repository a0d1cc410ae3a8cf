"""A report as one self-contained page. Each function escapes the text that it is given, and returns HTML."""

import base64
import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rlcli.base.files import write_atomically

_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; margin: 2rem auto; max-width: 75rem; padding: 0 1rem }
body { color: #222; background: #fff; overflow-wrap: break-word }
h1 { font-size: 1.6rem } h2 { font-size: 1.2rem; margin-top: 2rem }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .35rem .7rem; border-bottom: 1px solid #ddd }
th { vertical-align: bottom; border-color: #888 } tbody tr:hover { background: #f5f7fa }
.number { text-align: right } td.number { white-space: nowrap } small { display: block; color: #666 }
.long { overflow-wrap: anywhere; min-width: 12rem }
img { width: 100%; max-width: 37rem; margin-top: 1rem; vertical-align: top }
summary { color: #666; cursor: pointer; margin-top: .5rem }
.warning { background: #fff4d6; padding: .5rem .7rem }
"""
# A number, which a remark in brackets may follow, as in `1,250 [900 to 1,600]`.
_NUMBER = re.compile(r"(?P<number>[-+]?(?:\d[\d,.]*(?:e[-+]\d+)?%?|nan|inf))(?: (?P<remark>[\[(].*[\])]))?")
# A cell with more characters than this may break in the middle of a word.
_LONG_CELL = 24


def heading(text: str) -> str:
    return f"<h2>{html.escape(text)}</h2>"


def paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"


def warning(text: str) -> str:
    return f'<p class="warning">{html.escape(text)}</p>'


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Numbers are set to the right, with any remark in brackets beneath. A table too wide for the window scrolls."""
    rows = list(rows)
    numeric = {index for row in rows for index, text in enumerate(row) if _NUMBER.fullmatch(text)}
    # A column with words in it is text throughout. A dash only marks a missing number.
    numeric -= {index for row in rows for index, text in enumerate(row) if not _is_number_or_blank(text)}

    def line(tag: str, texts: Sequence[str]) -> str:
        return "<tr>" + "".join(_cell(tag, text, index in numeric) for index, text in enumerate(texts)) + "</tr>"

    body = "\n".join(line("td", row) for row in rows)
    return f'<div class="table"><table><thead>{line("th", header)}</thead><tbody>{body}</tbody></table></div>'


def _is_number_or_blank(text: str) -> bool:
    return text in ("", "-") or _NUMBER.fullmatch(text) is not None


def _cell(tag: str, text: str, is_numeric: bool) -> str:
    content = html.escape(text)
    if not is_numeric:
        return f'<{tag} class="long">{content}</{tag}>' if len(text) > _LONG_CELL else f"<{tag}>{content}</{tag}>"
    if (found := _NUMBER.fullmatch(text)) and found["remark"]:
        content = f"{found['number']} <small>{html.escape(found['remark'])}</small>"
    return f'<{tag} class="number">{content}</{tag}>'


def folded(title: str, part: str) -> str:
    """`part`, from a function here, hidden until `title` is clicked."""
    return f"<details><summary>{html.escape(title)}</summary>{part}</details>"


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
