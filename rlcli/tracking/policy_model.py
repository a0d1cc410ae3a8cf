"""The code of a logged model. MLflow stores this file and runs it on loading, so no pickle is involved."""

import importlib
import importlib.util
import json
import sys
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext


class _Agent(Protocol):
    """`rlcli.Agent`, whose package lies above this one, and so is imported only by name."""

    def reset(self) -> None: ...

    def act_batch(
        self, observations: Sequence[object], *, agent: Hashable, deterministic: bool | None
    ) -> list[object]: ...


class PolicyModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._checkpoint = Path(context.artifacts["checkpoint"])
        self._source = context.artifacts["source"]
        self._agent: _Agent | None = None
        groups = json.loads((self._checkpoint / "checkpoint.json").read_bytes())["groups"]
        # A param has one type, and some envs number their agents.
        self._agent_names = {str(name): name for group in groups for name in group["agents"]}

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]  # MLflow enforces hints
        """From a batch of raw observations to a batch of actions. A dict or a tuple holds one batch for each leaf.

        `params` may give `agent`, `deterministic`, and `reset` to clear a recurrent policy's memory first.
        """
        # Loaded on first use: logging a model runs this file too, in a process that needs no torch.
        if self._agent is None:
            self._agent = self._load_agent()
        params = params or {}
        if params.get("reset"):
            self._agent.reset()
        name = params.get("agent") or None
        actions = self._agent.act_batch(
            _rows(model_input), agent=self._agent_names.get(name, name), deterministic=params.get("deterministic")
        )
        return actions if isinstance(actions[0], dict | tuple) else np.asarray(actions)

    def _load_agent(self) -> _Agent:
        # The model's copy of rlcli can only act, so an installed one comes first. A mere folder has no origin.
        installed = importlib.util.find_spec("rlcli")
        if installed is None or installed.origin is None:
            sys.path.append(self._source)
        # Whoever lets MLflow run a model's code has already trusted it.
        with importlib.import_module("rlcli.base.trust").granted():
            return importlib.import_module("rlcli.run.agent").StoredAgent.load(self._checkpoint)


def _rows(batch: object) -> list[object]:
    """From one batch for each leaf to one observation for each row."""
    if isinstance(batch, dict):
        return [dict(zip(batch, row, strict=True)) for row in zip(*map(_rows, batch.values()), strict=True)]
    if isinstance(batch, tuple):
        return list(zip(*map(_rows, batch), strict=True))
    return batch if isinstance(batch, list) else list(np.asarray(batch))


set_model(PolicyModel())
