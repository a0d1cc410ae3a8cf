"""Multiruns and shell completion, through Hydra's own sweepers, launchers and plugins."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.hydra import Hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.utils import JobRuntime
from hydra.errors import ConfigCompositionException, HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree, select
from rlcli.config.compose import Composer, concealed
from rlcli.config.overrides import Override, parse, written
from rlcli.config.source import search_path

Job = Callable[[Tree, dict[str, Any]], Any]


class _Loader(ConfigLoaderImpl):
    """Hydra composes its own node; the job's config comes from the composer."""

    def __init__(self, composer: Composer, check: Callable[[Tree], Any] | None) -> None:
        super().__init__(search_path(composer.config_dirs))
        self.composer, self.check = composer, check

    def load_configuration(
        self,
        config_name: str | None,
        overrides: list[str],
        run_mode: RunMode,
        from_shell: bool = True,
        validate_sweep_overrides: bool = True,
    ) -> DictConfig:
        parsed = [parse(word) for word in overrides]
        tree = self.composer(overrides if run_mode == RunMode.RUN else [o.line for o in parsed if not o.sweeps])
        if self.check and run_mode == RunMode.RUN:
            self.check(tree)
        config = super().load_configuration(config_name, self.composer.choice_lines(parsed), run_mode)
        config.hydra.overrides.task = [o.line for o in parsed if not o.is_for_hydra]
        with open_dict(config):
            config.merge_with(tree)
        return config


def _hydra(composer: Composer, check: Callable[[Tree], Any] | None = None) -> Hydra:
    JobRuntime().set("name", "rlcli")
    return Hydra("rlcli", _Loader(composer, check))


def _safe_line(override: Override) -> str:
    """Hydra logs and saves the overrides that it is given."""
    if (value := concealed(override)) == override.value:
        return override.line
    if override.sweeps:
        raise UsageError(f"{override.key} holds a credential, which can't be swept.")
    return f"{override.key}={written(value)}"


def _run_job(job: Job, swept: list[str], launch: str, config: DictConfig) -> Any:
    tree: Any = OmegaConf.to_container(config, resolve=False)
    return job(tree, {"launch": launch, "swept": {key: select(tree, key) for key in swept}})


def multirun(
    composer: Composer, words: Sequence[str], job: Job, check: Callable[[Tree], Any] | None, launch: str
) -> list[Any]:
    """Run `job(config, sweep)` for each combination, once `check` has passed them all. Returns what each returned."""
    overrides = [parse(word) for word in words]
    swept = [override.key for override in overrides if override.sweeps]
    hydra = _hydra(composer, check)
    GlobalHydra.instance().clear()
    GlobalHydra.instance().initialize(hydra)
    try:
        task = functools.partial(_run_job, job, swept, launch)
        batches = hydra.multirun(composer.primary, task, list(map(_safe_line, overrides)))
    except HydraException as error:
        raise UsageError(str(error.__cause__ or error)) from None
    finally:
        GlobalHydra.instance().clear()
    return [outcome.return_value for batch in batches for outcome in batch]


def hydra_settings(composer: Composer, words: Sequence[str]) -> Tree:
    try:
        config = _hydra(composer).compose_config(composer.primary, list(words), RunMode.RUN)
    except HydraException as error:
        raise UsageError(str(error)) from None
    return OmegaConf.to_container(Hydra.get_sanitized_hydra_cfg(config))  # type: ignore[return-value]


def complete(composer: Composer, request: Sequence[str]) -> None:
    """Answer `install=SHELL`, `uninstall=SHELL` or `query=SHELL`."""
    hydra = _hydra(composer)
    load = hydra.config_loader.load_configuration

    def load_or_pass(**arguments: Any) -> DictConfig:
        try:
            return load(**arguments)
        except UsageError as error:
            raise ConfigCompositionException from error

    hydra.config_loader.load_configuration = load_or_pass  # type: ignore[method-assign, assignment]
    try:
        hydra.shell_completion(composer.primary, list(request))
    except ValueError as error:
        raise UsageError(f"{error} For example: rlcli -sc install=bash") from None
