"""The only file that uses Hydra's private modules and methods, so the one to check when Hydra is upgraded.

Hydra's public API composes a whole config from fixed folders. rlcli needs its parts one by one: the defaults list,
the sweeper, the launchers and shell completion.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.hydra import Hydra
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Override as HydraOverride
from hydra.core.utils import JobRuntime, setup_globals
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from rlcli.base.trees import Tree, flatten, select
from rlcli.config.omega import to_tree
from rlcli.config.source import LibrarySource

Returned = TypeVar("Returned")


def _search_path(config_dirs: Sequence[str]) -> ConfigSearchPath:
    version.setbase("1.3")
    setup_globals()
    path = create_config_search_path(None)
    SourcesRegistry.instance().register(LibrarySource)
    path.append("main", LibrarySource.url(config_dirs), anchor=SearchPathQuery(provider="hydra"))
    return path


@contextlib.contextmanager
def answering(facts: Tree) -> Iterator[None]:
    """Lets `${hydra:KEY}` give one of `facts`. Hydra's own resolver works only inside a job that it has started."""

    def look_up(key: str) -> object:
        if (value := select(facts, key)) is None:
            known = [name for name in flatten(facts) if not name.startswith("runtime.choices")]
            raise ValueError(f"${{hydra:{key}}} has no value in rlcli. These do: {', '.join(known)}, runtime.choices.*")
        return value

    OmegaConf.register_new_resolver("hydra", look_up, replace=True)
    try:
        yield
    finally:
        setup_globals()


def follow_defaults(
    config_dirs: Sequence[str], primary: str, choice_lines: list[str]
) -> tuple[list[str], dict[str, object]]:
    """The `GROUP/OPTION` of each file that `primary` brings in, lowest first; and the option chosen in each group."""
    loader = ConfigLoaderImpl(_search_path(config_dirs))
    defaults = loader.compute_defaults_list(primary, choice_lines, RunMode.RUN)
    names = [str(default.config_path) for default in defaults.defaults]
    return names, {group: option for group, option in defaults.overrides.known_choices.items() if option}


def split_into_jobs(overrides: list[HydraOverride]) -> list[list[str]]:
    """The override lines of each combination of the swept values."""
    batches = BasicSweeper.split_arguments(overrides, max_batch_size=None)
    return batches[0]


def swept_values(override: HydraOverride) -> tuple[object, ...]:
    """The values of a sweep such as `a,'b',[1]`, as plain Python values."""
    return tuple(HydraOverride._convert_value(value) for value in override.sweep_iterator())


@dataclass(frozen=True)
class ComposedJob:
    """rlcli's answer when Hydra asks for the config of some overrides."""

    tree: Tree
    # The overrides from which Hydra composes its own node: its settings, and the choices of files.
    hydra_lines: list[str]
    # The overrides that Hydra reports as the job's.
    job_lines: list[str]


ComposeJob = Callable[[list[str], RunMode], ComposedJob]


class _DelegatingLoader(ConfigLoaderImpl):
    """Hydra composes its own node, and the rest of the config comes from `compose`."""

    def __init__(self, config_dirs: Sequence[str], compose: ComposeJob) -> None:
        super().__init__(_search_path(config_dirs))
        self._compose = compose

    def load_configuration(
        self,
        config_name: str | None,
        overrides: list[str],
        run_mode: RunMode,
        from_shell: bool = True,
        validate_sweep_overrides: bool = True,
    ) -> DictConfig:
        job = self._compose(overrides, run_mode)
        config = super().load_configuration(config_name, job.hydra_lines, run_mode)
        config.hydra.overrides.task = job.job_lines
        with open_dict(config):
            config.merge_with(job.tree)
        return config


class HydraApp:
    """Hydra for one command. Launchers pickle `compose` and send it with their jobs."""

    def __init__(self, config_dirs: Sequence[str], primary: str, compose: ComposeJob) -> None:
        JobRuntime().set("name", "rlcli")
        self._hydra = Hydra("rlcli", _DelegatingLoader(config_dirs, compose))
        self._primary = primary

    def settings(self, lines: Sequence[str], mode: RunMode) -> Tree:
        """A tree that holds the `hydra` node alone."""
        config = self._hydra.compose_config(self._primary, list(lines), mode)
        return to_tree(Hydra.get_sanitized_hydra_cfg(config))

    def multirun(self, run_job: Callable[[DictConfig], Returned], lines: list[str]) -> list[Returned]:
        """What `run_job` returns for each combination, on the launcher that `lines` choose."""
        GlobalHydra.instance().clear()
        GlobalHydra.instance().initialize(self._hydra)
        try:
            batches = self._hydra.multirun(self._primary, run_job, lines)
            return [job.return_value for batch in batches for job in batch]
        finally:
            GlobalHydra.instance().clear()

    def complete(self, request: Sequence[str]) -> None:
        """Print the answer to a shell's `install=SHELL`, `uninstall=SHELL` or `query=SHELL`."""
        self._hydra.shell_completion(self._primary, list(request))
