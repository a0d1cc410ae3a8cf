"""YAML as people save it. What could be misread is refused, with its file and line."""

import codecs
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from rlcli.base.errors import UsageError
from rlcli.base.files import DECIMAL_COMMA, EXPONENT
from rlcli.base.trees import Tree

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 50_000

# UTF-32's mark comes first, since it begins with UTF-16's.
_ENCODING_OF_BOM = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_DECIMAL_DIGITS = re.compile(r"[-+]?[\d_]+")
_TAG = "tag:yaml.org,2002:"
# As in [1,024], which would be two items.
THOUSANDS_COMMA = re.compile(r"(?<![\w.])[1-9]\d{0,2},0\d\d(?![\w.])")

# The keys and list positions that lead to a value.
KeyPath = tuple[str | int, ...]


class Spelling(NamedTuple):
    """An unquoted value as it was written. What it means may depend on its key, as with `NO` or `1.10`."""

    text: str
    # What it was read as.
    value: object
    # The file and line, or the override.
    place: str


Spellings = dict[KeyPath, Spelling]


class _Extent(NamedTuple):
    """How large a node is, once its aliases are expanded."""

    values: int
    # The levels of nesting below the node itself.
    levels: int


# An alias to a node that is still being read refers to itself, and so expands for ever.
_ENDLESS = _Extent(values=MAX_VALUES, levels=0)


class StrictLoader(yaml.SafeLoader):
    """Measures the document as it reads, so that a small file can't expand into a huge one."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        # The values read so far, where an alias counts as all that it stands for.
        self._values = 0
        # The level of the node that is being read, and the deepest level that has been reached inside it.
        self._level = 0
        self._deepest = 0
        # By the id of each finished node.
        self._extents: dict[int, _Extent] = {}

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        """PyYAML calls this for every node, and for its children from within that call."""
        start = self.peek_event().start_mark
        is_alias = self.check_event(yaml.AliasEvent)
        values_before, deepest_before = self._values, self._deepest

        self._level += 1
        self._deepest = self._level
        self._check_depth(start)
        node = super().compose_node(parent, index)
        if is_alias:
            extent = self._extents.get(id(node), _ENDLESS)
            self._values += extent.values
            self._deepest += extent.levels
        else:
            self._values += 1
        self._extents[id(node)] = _Extent(self._values - values_before, self._deepest - self._level)
        self._check_depth(start)
        if self._values > MAX_VALUES:
            raise _problem(f"expands past the limit of {MAX_VALUES:,} values", start)
        self._level -= 1
        self._deepest = max(self._deepest, deepest_before)

        if isinstance(node, yaml.MappingNode) and not is_alias:
            _check_mapping(node)
        if isinstance(node, yaml.SequenceNode) and not is_alias:
            _check_sequence(node)
        return node

    def _check_depth(self, start: yaml.Mark) -> None:
        if self._deepest > MAX_DEPTH:
            raise _problem(f"is nested deeper than the limit of {MAX_DEPTH}", start)

    def construct_text(self, node: yaml.ScalarNode) -> str:
        is_unquoted = not node.style
        if is_unquoted and DECIMAL_COMMA.fullmatch(node.value):
            raise _problem(f"{node.value} has a comma: write 0.5 or 1_000, or quote it if it is text", node.start_mark)
        return str(self.construct_scalar(node))

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 would read 010 as 8 and 1:30 as 90. Here they are 10 and text."""
        if ":" in node.value:
            return node.value
        # Base 0 takes the base from a prefix such as 0x.
        base = 10 if _DECIMAL_DIGITS.fullmatch(node.value) else 0
        return int(node.value.replace("_", ""), base)

    def construct_real_number(self, node: yaml.ScalarNode) -> float | str:
        """YAML 1.1 would read 1:30.5 as 90.5."""
        return node.value if ":" in node.value else self.construct_yaml_float(node)


StrictLoader.add_implicit_resolver(f"{_TAG}float", EXPONENT, list("-+0123456789."))
StrictLoader.add_constructor(f"{_TAG}str", StrictLoader.construct_text)
StrictLoader.add_constructor(f"{_TAG}timestamp", StrictLoader.construct_text)
StrictLoader.add_constructor(f"{_TAG}int", StrictLoader.construct_whole_number)
StrictLoader.add_constructor(f"{_TAG}float", StrictLoader.construct_real_number)
# YAML 1.1 gives a lone = a type of its own.
StrictLoader.add_constructor(f"{_TAG}value", StrictLoader.construct_text)


def _problem(message: str, where: yaml.Mark) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=message, problem_mark=where)


def _check_mapping(node: yaml.MappingNode) -> None:
    seen = set()
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _problem("a key must be plain text", key.start_mark)
        if key.value in seen:
            raise _problem(f"the key {key.value} appears twice", key.start_mark)
        # YAML reads `{gamma: 0,9}` as `gamma: 0`, and then a key `9` with no value.
        if node.flow_style and key.value[:1].isdigit() and value.value == "":
            raise _problem(
                f"a comma splits a value before {key.value}: write 0.5, and quote a schedule", key.start_mark
            )
        # YAML reads `{low:-0.1}` as one key with no value.
        if node.flow_style and ":" in key.value and not key.style and value.value == "":
            raise _problem(f"{key.value} needs a space after its colon", key.start_mark)
        # A key such as `on` or `NO` is a name, and not a bool.
        if key.tag == f"{_TAG}bool":
            key.tag = f"{_TAG}str"
        seen.add(key.value)


def _check_sequence(node: yaml.SequenceNode) -> None:
    for first, second in itertools.pairwise(node.value):
        are_joined = second.start_mark.index == first.end_mark.index + 1
        if are_joined and _is_unquoted(first) and _is_unquoted(second):
            written = f"{first.value},{second.value}"
            if THOUSANDS_COMMA.fullmatch(written):
                raise _problem(f"a comma splits {written} in two: write {written.replace(',', '_')}", first.start_mark)


def _is_unquoted(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def _encoding(content: bytes) -> str:
    for bom, encoding in _ENCODING_OF_BOM.items():
        if content.startswith(bom):
            return encoding
    return "utf-8-sig"


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from None
    if b"\0" in content and _encoding(content) == "utf-8-sig" and path.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(f"{path} is not a text file. A YAML file is needed here.")
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return content.decode(_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: unreadable encoding. Save the file as UTF-8.") from None


def parse_yaml(text: str, path: Path, loader: type[StrictLoader] = StrictLoader) -> Tree:
    """The mapping that `text` holds. `path` is only for messages."""
    return parse_with_spellings(text, path, loader)[0]


def parse_with_spellings(text: str, path: Path, loader: type[StrictLoader] = StrictLoader) -> tuple[Tree, Spellings]:
    try:
        reader = loader(text)
        node = reader.get_single_node()
        tree = None if node is None else reader.construct_document(node)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = "has a tab; YAML takes only spaces" if "'\\t'" in str(error.problem) else error.problem
        raise UsageError(f"{path}, line {line}: {problem}.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UsageError(f"{path}, line {line}: unreadable encoding. Save the file as UTF-8.") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}.") from None
    if node is None or tree is None:
        return {}, {}
    if not isinstance(tree, dict):
        raise UsageError(f"{path}, line 1: should hold `key: value` lines.")
    return tree, dict(_spellings(node, tree, (), path))


def _spellings(node: yaml.Node, value: object, keys: KeyPath, path: Path) -> Iterator[tuple[KeyPath, Spelling]]:
    if isinstance(node, yaml.MappingNode) and isinstance(value, dict):
        # After a `<<` merge a key may stand twice, and the later one holds.
        for name, child in {key.value: child for key, child in node.value}.items():
            if name in value:
                yield from _spellings(child, value[name], (*keys, name), path)
    elif isinstance(node, yaml.SequenceNode) and isinstance(value, list):
        for index, (child, item) in enumerate(zip(node.value, value, strict=True)):
            yield from _spellings(child, item, (*keys, index), path)
    elif isinstance(node, yaml.ScalarNode) and (not node.style or "(" in node.value):
        # A call such as linear(1, 0) has to be quoted inside braces, and is read as if it weren't.
        yield keys, Spelling(node.value, value, f"{path}, line {node.start_mark.line + 1}")


def read_yaml(path: Path) -> Tree:
    return parse_yaml(read_text(path), path)
