"""How a batched env resets its copies, and what can be asked of its `reset`."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv

from rlcli.base.errors import UsageError
from rlcli.envs.apis import ResetOptions


class Resettable(Protocol):
    @property
    def reset(self) -> Callable[..., object]: ...


def parameters_of(function: Callable[..., object]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):
        # Compiled code may not tell, and is then taken to accept any keyword.
        return {"keywords": inspect.Parameter("keywords", inspect.Parameter.VAR_KEYWORD)}


def takes_any_keyword(parameters: Mapping[str, inspect.Parameter]) -> bool:
    return any(each.kind == each.VAR_KEYWORD for each in parameters.values())


class Resets:
    def __init__(self, env: Resettable) -> None:
        parameters = parameters_of(env.reset)
        self._takes_seed = "seed" in parameters or takes_any_keyword(parameters)
        self._takes_options = "options" in parameters or takes_any_keyword(parameters)
        self._takes_mask = "mask" in parameters

        declared = _declared_mode(env)
        self.is_undeclared = declared is None and not self._takes_mask
        # A VectorEnv that declares no mode has Gymnasium's default. Another class may not know of that default.
        self.is_a_guess = self.is_undeclared and not isinstance(env, VectorEnv)
        self.mode = declared or (AutoresetMode.DISABLED if self._takes_mask else AutoresetMode.NEXT_STEP)
        is_disabled = self.mode == AutoresetMode.DISABLED
        if is_disabled and not (self._takes_mask or self._takes_options):
            raise UsageError(
                "The env's autoreset_mode is disabled, so its reset needs a `mask` of the copies to reset."
            )
        self._passes_options_on = is_disabled or self._takes_mask or _is_gymnasiums_own(env)
        # Whether some copies can be reset while the others play on.
        self.are_partial = self._passes_options_on or _is_ales(env)

    def arguments(
        self, seed: int | None, options: ResetOptions, rows: np.ndarray, convert: Callable[[np.ndarray], object]
    ) -> dict[str, object]:
        """Those that reset the copies that `rows` marks. `convert` makes an array what the env takes."""
        if options and not self._takes_options:
            raise UsageError("env.reset_options can't be applied, as the env's reset takes no options.")
        if options and not self._passes_options_on:
            raise UsageError(
                "env.reset_options would reach only the first episodes, as this batched env resets itself. "
                "Make it with AutoresetMode.DISABLED, or give it these values through env.kwargs."
            )
        arguments: dict[str, object] = {"seed": seed} if self._takes_seed else {}
        if self._takes_mask:
            arguments["mask"] = convert(rows.copy())
        elif seed is None and self.are_partial:
            options = {**(options or {}), "reset_mask": rows.copy()}
        if self._takes_options:
            arguments["options"] = options
        return arguments


def _declared_mode(env: object) -> AutoresetMode | None:
    # The attribute comes first, as some classes share one `metadata` between their instances.
    mode = (
        getattr(env, "autoreset_mode", None)
        or getattr(getattr(env, "unwrapped", None), "autoreset_mode", None)
        or getattr(env, "metadata", {}).get("autoreset_mode")
    )
    if mode is None or isinstance(mode, AutoresetMode):
        return mode
    for known in AutoresetMode:
        if re.sub(r"[-_ ]", "", str(mode)).lower() == known.value.lower():
            return known
    raise UsageError(f"The env's autoreset_mode is {mode!r}, but should be next_step, same_step or disabled.")


def _is_gymnasiums_own(env: object) -> bool:
    """These two reset any copy on demand, with options, whatever their mode."""
    # Without shared memory, AsyncVectorEnv goes on to reset the copy once more.
    return isinstance(env, SyncVectorEnv) or (isinstance(env, AsyncVectorEnv) and env.shared_memory)


def _is_ales(env: object) -> bool:
    """It resets any copy on demand, but takes no options."""
    module = sys.modules.get("ale_py.vector_env")
    return module is not None and isinstance(env, module.AtariVectorEnv)
