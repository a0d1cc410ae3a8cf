"""What a C programmer sees of an exported policy: the function, the sizes of its arrays, and the comment on them."""

import dataclasses
import inspect
import json
import textwrap

import numpy as np

from rlcli.base.trees import Tree
from rlcli.engine.portable import Function
from rlcli.envs.action_rows import NO_BOUND
from rlcli.envs.leaves import Leaf, leaves_of
from rlcli.envs.wrappers.stack import BUILT_IN
from rlcli.nets.policy import Policy

_PARAMETERS = {
    "obs": "const float *obs",
    "mask": "const unsigned char *mask",
    "memory": "float *memory",
    "action": "float *action",
}
# The comment gives the range of each value of a leaf, up to this many.
_MAX_RANGES = 32
_DESCRIPTION_WIDTH = 100

_FILE = """\
/*
{comment}
 */

{macros}

#ifdef __cplusplus
extern "C"
#endif
{signature};

#ifndef {upper}_DECLARATIONS_ONLY

{source}

#endif
"""


def _quoted(value: object) -> str:
    """A user's value as JSON on one line of ASCII. With no `*` or `?`, it can't end a comment or hold a trigraph."""
    return json.dumps(value, default=str).replace("*", r"\u002a").replace("?", r"\u003f")


class Interface:
    """Every array is flat, with the leaves of a space in that space's own order."""

    def __init__(self, policy: Policy, memory_size: int, prefix: str) -> None:
        spec = policy.spec
        self._spec, self._upper = spec, prefix.upper()
        self._unread = spec.leaves.keys() - policy.actor_shapes.keys()
        self.actions = leaves_of(spec.action_space, "action")
        sizes = {
            "obs": sum(leaf.size for leaf in spec.leaves.values()),
            "mask": sum(spec.actions.choices) if spec.masked else 0,
            "memory": memory_size,
            "action": spec.actions.size,
        }
        # The function's arrays, in order.
        self.sizes = {name: size for name, size in sizes.items() if size}
        self.entry = f"{prefix}_act"
        self.signature = f"void {self.entry}({', '.join(_PARAMETERS[name] for name in self.sizes)})"

    def summary(self, function: Function) -> Tree:
        shapes = {name: f"{'uint8' if name == 'mask' else 'float32'}[{size}]" for name, size in self.sizes.items()}
        return {
            "entry": self.signature,
            "inputs": {name: shape for name, shape in shapes.items() if name != "action"},
            "outputs": [name for name in ("action", "memory") if name in shapes],
            "stack_bytes": function.stack_bytes,
            "constant_bytes": function.constant_bytes,
        }

    def file(self, function: Function, about: Tree) -> str:
        return _FILE.format(
            comment="\n".join(f" * {line}".rstrip() for line in self._comment(function, about)),
            macros="\n".join(f"#define {self._macro(name)} {size}" for name, size in self.sizes.items()),
            signature=self.signature,
            upper=self._upper,
            source=function.source,
        )

    def _macro(self, array: str) -> str:
        return f"{self._upper}_{array.upper()}_SIZE"

    def _comment(self, function: Function, about: Tree) -> list[str]:
        lines = [
            f"A policy that {_quoted(about['algo'])} learned on {_quoted(about['env'])}, from rlcli {about['rlcli']}.",
            "",
            f"    {self.signature};",
            "",
            "Call it once a step, with arrays that don't overlap. It acts deterministically.",
            "",
            f"obs[{self._macro('obs')}]: the observation, in the env's own units. Any scaling is inside.",
            *self._observation_layout(),
        ]
        if "mask" in self.sizes:
            lines += [
                f"mask[{self._macro('mask')}]: the env's action_mask, with 0 for each illegal option.",
                "    Every choice must have a legal option, and only a legal one is chosen.",
                *self._mask_layout(),
            ]
        if "memory" in self.sizes:
            lines += [
                f"memory[{self._macro('memory')}]: each call updates it. Keep one for each episode in progress,",
                "    and set it all to 0 before that episode's first step.",
            ]
        lines += [
            f"action[{self._macro('action')}]: receives the action, in the env's own units and within its bounds.",
            *self._action_layout(),
            "",
            "The observation must be finite: NaN in it can give NaN in the outputs.",
        ]
        if about["wrappers"]:
            lines.append("These wrappers are not inside. Your program does their work; the first is nearest the env:")
            lines += [line for wrapper in about["wrappers"] for line in _described(wrapper)]
        else:
            lines.append("It expects no wrappers around the env.")
        return [
            *lines,
            "",
            "Build it as C99 or C++, without -ffast-math, and link with -lm. Either #include it in one file,",
            f"or compile it alone and have its callers #include it after #define {self._upper}_DECLARATIONS_ONLY.",
            "For a second policy in one program, export that with another prefix=NAME.",
            "",
            "It allocates nothing and keeps no state, so threads may call it at once.",
            f"Constants: {function.constant_bytes} bytes.",
            f"Stack: allow {function.stack_bytes} bytes, and libm's own. Arrays take {function.array_bytes} of those,",
            "and an optimised build keeps most of the rest in registers.",
        ]

    def _observation_layout(self) -> list[str]:
        lines, start = [], 0
        for name, leaf in self._spec.leaves.items():
            meaning = "not read, as only the critic saw it" if name in self._unread else _meaning(leaf)
            lines += _entry("obs", start, leaf, meaning)
            start += leaf.size
        return lines

    def _action_layout(self) -> list[str]:
        lines, start = [], 0
        for leaf in self.actions:
            lines += _entry("action", start, leaf, _meaning(leaf))
            start += leaf.size
        return lines

    def _mask_layout(self) -> list[str]:
        lines, start, column = [], 0, 0
        for leaf in self.actions:
            if leaf.sizes:
                options, each = sum(leaf.sizes), "each of " * (leaf.size > 1)
                choices = _span("action", column, leaf.size)
                lines.append(f"    {_span('mask', start, options)}  the options of {each}{choices}, from the lowest")
                start += options
            column += leaf.size
        return lines


def _described(wrapper: Tree) -> list[str]:
    """A built-in wrapper comes with its default arguments, and with what it does."""
    kind = BUILT_IN.get(str(wrapper["type"]))
    if kind is None or not dataclasses.is_dataclass(kind):
        return [f"    {_quoted(wrapper)}"]
    fields = [field for field in dataclasses.fields(kind) if field.init and field.name not in wrapper]
    defaults = {field.name: field.default for field in fields if field.default not in (dataclasses.MISSING, None)}
    description = textwrap.wrap((inspect.getdoc(kind) or "").partition("\n\n")[0], _DESCRIPTION_WIDTH)
    return [f"    {_quoted(wrapper | defaults)}", *(f"        {line}" for line in description)]


def _span(array: str, start: int, size: int) -> str:
    return f"{array}[{start}]" if size == 1 else f"{array}[{start}..{start + size - 1}]"


def _entry(array: str, start: int, leaf: Leaf, meaning: str) -> list[str]:
    if not leaf.size:
        return []
    keys = "".join(f"[{_quoted(key)}]" for key in leaf.path)
    return [f"    {_span(array, start, leaf.size)}  {keys + ' ' if keys else ''}{meaning}"]


def _meaning(leaf: Leaf) -> str:
    """Such as "Box of 2 x 3, last index fastest: from -1 to 1"."""
    if leaf.sizes:
        low, high = leaf.starts, leaf.starts + np.array(leaf.sizes) - 1
    else:
        low, high = leaf.space.low.ravel(), leaf.space.high.ravel()
    ranges = [_range(*pair) for pair in zip(low.tolist(), high.tolist(), strict=True)]
    kind = type(leaf.space).__name__ if type(leaf.space).__module__.startswith("gymnasium.") else "array"
    if len(leaf.shape) > 1:
        kind += f" of {' x '.join(map(str, leaf.shape))}, last index fastest"
    if leaf.space.dtype.kind != "f":
        kind += ", whole numbers" if leaf.size > 1 else ", a whole number"
    if len(set(ranges)) == 1:
        return f"{kind}: {ranges[0]}"
    return f"{kind}: {', '.join(ranges)}" if len(ranges) <= _MAX_RANGES else kind


def _range(low: float, high: float) -> str:
    if low <= -NO_BOUND:
        return "unbounded" if high >= NO_BOUND else f"up to {high:.7g}"
    return f"from {low:.7g}" if high >= NO_BOUND else f"{low:.7g} to {high:.7g}"
