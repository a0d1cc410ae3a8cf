"""The one way from a name in a config to the code that it names, and back."""

import operator
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from rlcli.base import in_memory, trust
from rlcli.base.credentials import reveal
from rlcli.base.errors import RunError, UsageError, explain, suggest
from rlcli.base.imports import import_module, import_path, install_hint


def name_of(value: object) -> str:
    """The `module:name` at which `locate` finds an object that the user has handed over."""
    name = import_path(value) or in_memory.hold(value)
    trust.choose(name)
    return name


def locate_module(path: str, where: str) -> ModuleType:
    """The module of `module:name` or `module.name`. `where` is the key that holds the path, for messages.

    Every module that a config names is imported here, so this is where trust is decided.
    """
    module_name, name = _split(path)
    if not module_name or not name:
        raise UsageError(f"{where}={path!r}: should be an import path, such as my_module:name.")
    if in_memory.is_name(path):
        # That it is missing comes first, as no flag would help then.
        module = ModuleType(module_name)
        setattr(module, name, in_memory.find(path, where))
        trust.require_for_import(path, where)
        return module
    trust.require_for_import(path, where)
    return import_module(module_name, where)


def _split(path: str) -> tuple[str, str]:
    module_name, _, name = path.rpartition(":" if ":" in path else ".")
    return module_name, name


def locate(path: object, where: str) -> object:
    """The object at `module:name` or `module.name`."""
    module = locate_module(str(path), where)
    module_name, name = _split(str(path))
    try:
        return operator.attrgetter(name)(module)
    except AttributeError:
        public = [known for known in vars(module) if not known.startswith("_")]
        raise UsageError(f"{where}: {module_name} has no {name}.{suggest(name, public)}") from None


def locate_callable(path: object, where: str) -> Callable[..., Any]:
    """The function or class at `path`."""
    found = locate(path, where)
    if not callable(found):
        raise UsageError(f"{where}={path} should be a function or a class, not a {type(found).__name__}.")
    return found


def instantiate(
    target: str | Callable[..., Any], arguments: Mapping[str, object], *positional: object, where: str, failure: str
) -> Any:
    """Call `target`, an import path or a callable, with a config's arguments.

    Credentials among them are read from the environment only now. If the call fails, the message opens with `failure`.
    """
    factory = target if callable(target) else locate_callable(target, where)
    trust.require_for_arguments(arguments, where.removesuffix("._target_"))
    revealed = reveal(arguments)
    try:
        return factory(*positional, **revealed)
    except UsageError:
        raise
    except SystemExit as error:
        raise RunError(f"{failure} {explain(error)}") from error
    except Exception as error:
        raise UsageError(f"{failure} {install_hint(error) or explain(error)}") from error
