"""The code of a logged model. MLflow stores this file and runs it on loading, so no pickle is involved."""

import importlib
from pathlib import Path
from typing import Any

import numpy as np
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext


class PolicyModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._checkpoint = Path(context.artifacts["checkpoint"])
        # A StoredAgent. Its package lies above this one, so it is imported only by name.
        self._agent: Any = None

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]  # MLflow enforces hints
        """From a batch of raw observations to a batch of actions. A dict or a tuple holds one batch for each leaf.

        `params` may give `agent`, `deterministic`, and `reset` to clear a recurrent policy's memory first.
        """
        if self._agent is None:
            # Loaded on first use: logging a model runs this file too, in a process that needs no torch.
            # Whoever lets MLflow run a model's code has already trusted it.
            with importlib.import_module("rlcli.base.trust").granted():
                self._agent = importlib.import_module("rlcli.run.agent").StoredAgent.load(self._checkpoint)
        options = dict(params or {})
        if options.pop("reset", False):
            self._agent.reset()
        actions = self._agent.act_batch(_rows(model_input), **options)
        return actions if isinstance(actions[0], dict | tuple) else np.asarray(actions)


def _rows(batch: object) -> list[object]:
    """From one batch for each leaf to one observation for each row."""
    if isinstance(batch, dict):
        return [dict(zip(batch, row, strict=True)) for row in zip(*map(_rows, batch.values()), strict=True)]
    if isinstance(batch, tuple):
        return list(zip(*map(_rows, batch), strict=True))
    return batch if isinstance(batch, list) else list(np.asarray(batch))


set_model(PolicyModel())
