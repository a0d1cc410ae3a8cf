"""The Python expressions in RL Zoo's files, read without running them."""

import ast


class Refusal(Exception):
    """Why an entry can't be imported."""


class PythonName(str):
    """A class or function that a saved config names. It is never imported."""


def last_part(name: object) -> str:
    """`ReLU`, of `torch.nn.ReLU`."""
    return str(name).rpartition(".")[2]


def parse(value: object, key: str) -> object:
    """Literals and `dict(...)` give their values, and a name such as `nn.ReLU` gives its last part as text."""
    if not isinstance(value, str):
        return value
    try:
        return _value(ast.parse(value.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise Refusal(f"{key} holds code that is not a plain value: {' '.join(value.split())[:80]}") from None


def _value(node: ast.expr | None) -> object:
    match node:
        case None:
            # The key of `**other` in a dict.
            raise ValueError("unpacking is not a plain value")
        case ast.Call(func=ast.Name(id="dict"), args=[]) if all(keyword.arg for keyword in node.keywords):
            return {keyword.arg: _value(keyword.value) for keyword in node.keywords}
        case ast.Dict():
            return dict(zip(map(_value, node.keys), map(_value, node.values), strict=True))
        case ast.List() | ast.Tuple():
            return list(map(_value, node.elts))
        case ast.Name(id=name) | ast.Attribute(attr=name, value=ast.Name() | ast.Attribute()):
            return name
    return ast.literal_eval(node)
