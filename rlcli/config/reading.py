"""YAML as people save it. What could be misread is refused, with its file and line."""

import codecs
import re
from pathlib import Path
from typing import Any

import yaml

from rlcli.base.errors import UsageError
from rlcli.base.files import EXPONENT

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 50_000

_BOMS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)+([eE][-+]?\d+)?")
_TAG = "tag:yaml.org,2002:"


def _problem(message: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=message, problem_mark=mark)


class _Loader(yaml.SafeLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = self._values = 0
        # For each anchored node, the values and the depth that an alias to it brings in.
        self._extents: dict[int, tuple[int, int]] = {}
        self._deepest = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark, is_alias = self.peek_event().start_mark, self.check_event(yaml.AliasEvent)
        before, deepest_outside = self._values, self._deepest
        self._depth = self._deepest = self._depth + 1
        if self._depth <= MAX_DEPTH:
            node = super().compose_node(parent, index)
            # An alias to a node that is still open refers to itself.
            values, depth = self._extents.get(id(node), (MAX_VALUES, 0)) if is_alias else (1, 0)
            self._values, self._deepest = self._values + values, self._deepest + depth
            self._extents[id(node)] = self._values - before, self._deepest - self._depth
        if self._deepest > MAX_DEPTH:
            raise _problem(f"is nested deeper than the limit of {MAX_DEPTH}", mark)
        if self._values > MAX_VALUES:
            raise _problem(f"expands past the limit of {MAX_VALUES:,} values", mark)
        self._depth, self._deepest = self._depth - 1, max(self._deepest, deepest_outside)
        if isinstance(node, yaml.MappingNode) and not is_alias:
            _check_keys(node)
        return node

    def construct_text(self, node: Any) -> str:
        if not node.style and _DECIMAL_COMMA.fullmatch(node.value):
            raise _problem(f"{node.value} has a comma: write 0.5 or 1_000, or quote it if it is text", node.start_mark)
        return str(self.construct_scalar(node))

    def construct_whole(self, node: Any) -> Any:
        # YAML 1.1 would read 010 as 8 and 1:30 as 90.
        if ":" in node.value:
            return node.value
        return int(node.value.replace("_", ""), 10 if re.fullmatch(r"[-+]?[\d_]+", node.value) else 0)


def _check_keys(node: yaml.MappingNode) -> None:
    seen = set()
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _problem("a key must be plain text", key.start_mark)
        if key.value in seen:
            raise _problem(f"the key {key.value} appears twice", key.start_mark)
        if node.flow_style and key.value[:1].isdigit() and value.value == "":
            raise _problem(
                f"a comma splits a value before {key.value}: write 0.5, and quote a schedule", key.start_mark
            )
        seen.add(key.value)


_Loader.add_implicit_resolver(f"{_TAG}float", EXPONENT, list("-+0123456789."))
_Loader.add_constructor(f"{_TAG}str", _Loader.construct_text)
_Loader.add_constructor(f"{_TAG}timestamp", _Loader.construct_text)
_Loader.add_constructor(f"{_TAG}int", _Loader.construct_whole)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return content.decode(next((name for bom, name in _BOMS.items() if content.startswith(bom)), "utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: unreadable encoding. Save the file as UTF-8.") from None


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    try:
        tree = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = "has a tab; YAML takes only spaces" if "'\\t'" in str(error.problem) else error.problem
        raise UsageError(f"{path}, line {line}: {problem}.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UsageError(f"{path}, line {line}: unreadable encoding. Save the file as UTF-8.") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}.") from None
    if not isinstance(tree, dict | None):
        raise UsageError(f"{path}, line 1: should hold `key: value` lines.")
    return tree or {}


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path), path)
