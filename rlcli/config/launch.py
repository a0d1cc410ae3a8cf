"""Multiruns and shell completion, through Hydra's own sweepers, launchers and plugins."""

import shutil
import time
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.utils import JobRuntime
from hydra.errors import ConfigCompositionException, HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from rlcli.base.cluster import check_reachable, connect_to_ray
from rlcli.base.credentials import for_other_hosts, is_credential
from rlcli.base.errors import RlcliError, RunError, UsageError
from rlcli.base.files import RUNS
from rlcli.base.trees import Tree
from rlcli.config.compose import Composer, concealed
from rlcli.config.jobs import Job, Task
from rlcli.config.overrides import Override, parse, parser, written
from rlcli.config.source import search_path


class _Loader(ConfigLoaderImpl):
    """Hydra composes its own node; the job's config comes from the composer."""

    def __init__(self, composer: Composer, check: Callable[[Tree], Any] | None) -> None:
        super().__init__(search_path(composer.config_dirs))
        self.composer, self.check = composer, check
        # Travels with the jobs, so that one that starts or is requeued later runs what was checked.
        self._checked: dict[tuple[str, ...], Tree] = {}

    def load_configuration(
        self,
        config_name: str | None,
        overrides: list[str],
        run_mode: RunMode,
        from_shell: bool = True,
        validate_sweep_overrides: bool = True,
    ) -> DictConfig:
        parsed = [parse(word) for word in overrides]
        own = tuple(o.line for o in parsed if not o.is_for_hydra and (run_mode == RunMode.RUN or not o.sweeps))
        tree = self._checked.get(own) or self.composer(own)
        if run_mode == RunMode.RUN and own not in self._checked:
            if self.check:
                self.check(tree)
            self._checked[own] = tree
        config = super().load_configuration(config_name, self.composer.choice_lines(parsed), run_mode)
        config.hydra.overrides.task = [o.line for o in parsed if not o.is_for_hydra]
        with open_dict(config):
            config.merge_with(tree)
        return config


def _hydra(composer: Composer, check: Callable[[Tree], Any] | None = None) -> Hydra:
    JobRuntime().set("name", "rlcli")
    return Hydra("rlcli", _Loader(composer, check))


def safe_line(override: Override) -> str:
    """Hydra logs and saves the overrides that it is given."""
    if override.is_for_hydra and is_credential(override.key, str(override.value)):
        raise UsageError(f"{override.key} holds a credential, which Hydra would save. Jobs inherit the environment.")
    if (value := concealed(override)) == override.value:
        return override.line
    if override.sweeps:
        raise UsageError(f"{override.key} holds a credential, which can't be swept.")
    return f"{override.key}={written(value)}"


def combinations(words: Sequence[str]) -> list[list[str]]:
    """The overrides of each job in a multirun."""
    lines = [safe_line(parse(word)) for word in words]
    try:
        return BasicSweeper.split_arguments(parser().parse_overrides(lines), None)[0]
    except HydraException as error:
        raise UsageError(str(error)) from None


def names_launcher(words: Sequence[str]) -> bool:
    return any(override.key == "hydra/launcher" and override.value != "basic" for override in map(parse, words))


def check_launcher(composer: Composer, words: Sequence[str]) -> Tree:
    """The launcher's settings, if it can start jobs."""
    launcher: Tree = hydra_settings(composer, words, RunMode.MULTIRUN)["hydra"]["launcher"]
    if launcher["_target_"].endswith(".SlurmLauncher") and not shutil.which("srun"):
        raise UsageError("hydra/launcher=submitit_slurm needs Slurm, and this machine has no srun command.")
    if launcher["_target_"].endswith(".RayLauncher"):
        check_reachable(launcher["ray"]["init"].get("address"))
    return launcher


def multirun(composer: Composer, words: Sequence[str], job: Job, check: Callable[[Tree], Any] | None) -> None:
    """Run `job` for each combination, once `check` has passed them all."""
    overrides = [parse(word) for word in words]
    lines = list(map(safe_line, overrides))
    launch = f"multirun-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    task = Task(job, [override.key for override in overrides if override.sweeps], launch)
    launcher = check_launcher(composer, lines)
    if (kind := launcher["_target_"].rpartition(".")[2]) == "RayLauncher":
        options = {key: value for key, value in launcher["ray"]["init"].items() if value is not None}
        connect_to_ray(options.pop("address", None), **options)
        task.environment = for_other_hosts()
    hydra = _hydra(composer, check)
    GlobalHydra.instance().clear()
    GlobalHydra.instance().initialize(hydra)
    try:
        outcomes = [job.return_value for batch in hydra.multirun(composer.primary, task, lines) for job in batch]
    except HydraException as error:
        raise UsageError(str(error.__cause__ or error)) from None
    except RlcliError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300]
        raise RunError(f"The launcher lost a job ({type(error).__name__}: {cause}). See {RUNS}/.launches.") from error
    finally:
        GlobalHydra.instance().clear()
    for outcome in outcomes if kind != "BasicLauncher" else ():
        if outcome.report:
            print(outcome.report)
    if failures := sum(outcome.failed for outcome in outcomes):
        raise RunError(f"{failures} of the {len(outcomes)} jobs failed.")


def hydra_settings(composer: Composer, words: Sequence[str], mode: RunMode = RunMode.RUN) -> Tree:
    # For its errors, which name what is missing better than Hydra's.
    composer([word for word in words if not parse(word).sweeps])
    try:
        config = _hydra(composer).compose_config(composer.primary, list(words), mode)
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
