"""Where things live, and writes that a crash can't leave half done."""

import json
import os
import re
import shlex
import time
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import yaml

from rlcli.base.errors import UsageError

RUNS = Path("runs")

# Windows's "access is denied" and "in use by another process".
_IN_USE = 5, 32
_SECONDS_OF_PATIENCE = 60
# Windows allows 260 characters in an ordinary path. A folder this long may hold files that pass that.
_LONG_FOLDER = 120
_EXTENDED = "\\\\?\\"


def shipped(name: str) -> Path:
    """The shipped `conf` or `zoo` folder: beside the package in a checkout, inside it in a wheel."""
    package = Path(__file__).resolve().parents[1]
    in_wheel = package / "shipped" / name
    return in_wheel if in_wheel.is_dir() else package.parent / name


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("RLCLI_CACHE") or platformdirs.user_cache_dir("rlcli", appauthor=False)).absolute()


def safe_name(text: str) -> str:
    """`text` as one file name that every platform and MLflow accept."""
    return re.sub(r"[^\w.-]+", "_", text).strip(".") or "_"


def shell_path(path: Path) -> str:
    """`path` as it would be typed in a command."""
    return f'"{path}"' if os.name == "nt" and " " in str(path) else shlex.quote(path.as_posix())


def long_path(folder: Path) -> Path:
    """`folder`, spelt so that its files are free of Windows's limit on the length of a path."""
    return Path(extended_if_long(os.path.abspath(folder)) or folder) if os.name == "nt" else folder


def extended_if_long(absolute: str) -> str | None:
    """A long Windows path in the extended form, which has no limit."""
    if len(absolute) < _LONG_FOLDER or absolute.startswith(_EXTENDED):
        return None
    is_on_network = absolute.startswith("\\\\")
    return _EXTENDED + (f"UNC{absolute[1:]}" if is_on_network else absolute)


def patiently(action: Callable[[], object]) -> None:
    """Windows can't rename or delete what another process is reading, such as the tracker or a virus scanner."""
    deadline = time.monotonic() + _SECONDS_OF_PATIENCE
    while True:
        try:
            action()
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in _IN_USE or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


def write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_atomically(path: Path, content: str | bytes) -> None:
    path = long_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        write_durably(draft, content.encode() if isinstance(content, str) else content)
        patiently(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"Can't read {path}: {error}") from None


def read_rows(path: Path, offset: int = 0) -> tuple[list[dict[str, Any]], int]:
    """The whole rows of a `metrics.jsonl` from a byte offset, and the offset after them."""
    if not path.is_file():
        return [], offset
    with path.open("rb") as file:
        file.seek(offset)
        content = file.read()
    whole = content[: content.rfind(b"\n") + 1]
    return [json.loads(line) for line in whole.splitlines()], offset + len(whole)


class _Dumper(yaml.SafeDumper):
    """Writes lists of scalars on one line, and quotes text such as '1e6' that would read back as a number."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_list(self, data: Iterable[object]) -> yaml.SequenceNode:
        flat = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flat)


EXPONENT = re.compile(r"^[-+]?(\d[\d_]*\.?\d*|\.\d+)[eE][-+]?\d+$")
DECIMAL_COMMA = re.compile(r"^[-+]?\d+(,\d+)+([eE][-+]?\d+)?$")
_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", DECIMAL_COMMA, list("-+0123456789"))
_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", EXPONENT, list("-+0123456789."))


def to_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
