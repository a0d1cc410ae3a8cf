"""Multiruns and shell completion, through Hydra's own sweepers, launchers and plugins."""

import contextlib
import shutil
import time
import uuid
from collections.abc import Callable, Sequence

from hydra.errors import ConfigCompositionException, HydraException
from hydra.types import RunMode

from rlcli.base import signals
from rlcli.base.cluster import check_reachable, connect_to_ray
from rlcli.base.credentials import Marks, for_other_hosts, is_credential
from rlcli.base.errors import RlcliError, RunError, UsageError
from rlcli.base.files import RUNS
from rlcli.base.stopping import permit_until_signal
from rlcli.base.trees import Tree
from rlcli.config.compose import Composer
from rlcli.config.concealing import concealed_value
from rlcli.config.groups import lines_for_hydra
from rlcli.config.hydra_adapter import ComposedJob, HydraApp, split_into_jobs
from rlcli.config.jobs import Job, JobOutcome, JobRunner
from rlcli.config.overrides import Override, parse, parser, written

# Raises a UsageError for a job that can't run.
JobCheck = Callable[[Tree], object]

# Ctrl-C would end an idle worker, and joblib would then kill the others.
_JOBLIB_IGNORES_SIGNALS = "+hydra.launcher.initializer={_target_:rlcli.base.signals.ignore,_partial_:true}"


class _JobComposer:
    """Answers Hydra's requests for configs: one in MULTIRUN mode for the whole sweep, and one in RUN mode per job."""

    def __init__(self, composer: Composer, check: JobCheck | None = None) -> None:
        self._composer = composer
        self._check = check
        # This is pickled with the jobs, so one that starts or is requeued later runs what was checked,
        # even if the files have changed since.
        self._checked: dict[tuple[str, ...], Tree] = {}

    def __call__(self, words: list[str], mode: RunMode) -> ComposedJob:
        overrides = [parse(word) for word in words]
        own = [override for override in overrides if not override.is_for_hydra]
        job_lines = [override.line for override in own]
        if mode == RunMode.RUN:
            tree = self._checked_tree(tuple(job_lines))
        else:
            shared_lines = tuple(override.line for override in own if not override.sweeps)
            tree = self._checked.get(shared_lines) or self._composer(shared_lines)
        return ComposedJob(tree, lines_for_hydra(overrides, self._composer.command), job_lines)

    def _checked_tree(self, lines: tuple[str, ...]) -> Tree:
        if lines not in self._checked:
            tree = self._composer(lines, job_number=len(self._checked))
            if self._check:
                self._check(tree)
            self._checked[lines] = tree
        return self._checked[lines]


def _hydra_app(composer: Composer, check: JobCheck | None = None) -> HydraApp:
    return HydraApp(composer.config_dirs, composer.primary, _JobComposer(composer, check))


def safe_line(override: Override, marks: Marks) -> str:
    """The override with no credential in it, since Hydra logs and saves the overrides that it is given."""
    if override.is_for_hydra and is_credential(override.key, str(override.value)):
        raise UsageError(f"{override.key} holds a credential, which Hydra would save. Jobs inherit the environment.")
    value = concealed_value(override, marks)
    if value == override.value:
        return override.line
    if override.sweeps:
        raise UsageError(
            f"{override.key} holds a credential, which can't be swept. If it is none, add reveal=[{override.key}]."
        )
    return f"{override.key}={written(value)}"


def safe_lines(composer: Composer, words: Sequence[str]) -> list[str]:
    marks = composer.marks(words)
    return [safe_line(parse(word), marks) for word in words]


def combinations(composer: Composer, words: Sequence[str]) -> list[list[str]]:
    """The overrides of each job in a multirun."""
    lines = safe_lines(composer, words)
    try:
        return split_into_jobs(parser().parse_overrides(lines))
    except HydraException as error:
        raise UsageError(str(error)) from None


def hydra_settings(composer: Composer, words: Sequence[str], mode: RunMode = RunMode.RUN) -> Tree:
    """A tree that holds the `hydra` node alone."""
    # Composing first raises rlcli's own errors, which name what is missing better than Hydra's do.
    composer([word for word in words if not parse(word).sweeps])
    try:
        return _hydra_app(composer).settings(words, mode)
    except HydraException as error:
        raise UsageError(str(error)) from None


def names_launcher(words: Sequence[str]) -> bool:
    """Whether the words choose a launcher other than the one that runs jobs in this process."""
    return any(override.key == "hydra/launcher" and override.value != "basic" for override in map(parse, words))


def _class_name(launcher: Tree) -> str:
    return launcher["_target_"].rpartition(".")[2]


def check_launcher(composer: Composer, words: Sequence[str]) -> Tree:
    """The launcher's settings, if it can start jobs."""
    launcher: Tree = hydra_settings(composer, words, RunMode.MULTIRUN)["hydra"]["launcher"]
    if _class_name(launcher) == "SlurmLauncher" and not shutil.which("srun"):
        raise UsageError("hydra/launcher=submitit_slurm needs Slurm, and this machine has no srun command.")
    if _class_name(launcher) == "RayLauncher":
        check_reachable(launcher["ray"]["init"].get("address"))
    return launcher


def multirun(composer: Composer, words: Sequence[str], job: Job, check: JobCheck | None) -> None:
    """Run `job` for each combination, once `check` has passed them all."""
    overrides = [parse(word) for word in words]
    lines = safe_lines(composer, words)
    runner = JobRunner(
        job,
        swept_keys=[override.key for override in overrides if override.sweeps],
        multirun_name=f"multirun-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}",
    )
    launcher = check_launcher(composer, lines)
    if _class_name(launcher) == "RayLauncher":
        options = {key: value for key, value in launcher["ray"]["init"].items() if value is not None}
        connect_to_ray(options.pop("address", None), **options)
        # Composing a job notes its credentials, and the code that the user chose for it.
        for number, job_words in enumerate(combinations(composer, words)):
            composer(job_words, number)
        runner.environment = for_other_hosts()

    with contextlib.ExitStack() as stack:
        if _class_name(launcher) == "JoblibLauncher":
            runner.permit = stack.enter_context(permit_until_signal())
            lines.append(_JOBLIB_IGNORES_SIGNALS)
        outcomes = _launch(_hydra_app(composer, check), runner, lines)
        # The basic launcher's jobs have already printed to this terminal.
        if _class_name(launcher) != "BasicLauncher":
            for outcome in outcomes:
                if outcome.report:
                    print(outcome.report)
        signals.raise_if_pending("Stopped.")
    if failures := sum(outcome.failed for outcome in outcomes):
        raise RunError(f"{failures} of the {len(outcomes)} jobs failed.")


def _launch(app: HydraApp, runner: JobRunner, lines: list[str]) -> list[JobOutcome]:
    try:
        return app.multirun(runner, lines)
    except HydraException as error:
        raise UsageError(str(error.__cause__ or error)) from None
    except RlcliError:
        raise
    except Exception as error:
        # Ctrl-C ends a worker that is still starting.
        signals.raise_if_pending("Stopped.")
        cause = str(error).strip().partition("\n")[0][:300]
        raise RunError(f"The launcher lost a job ({type(error).__name__}: {cause}). See {RUNS}/.launches.") from error


def complete(composer: Composer, request: Sequence[str]) -> None:
    """Answer a shell's `install=SHELL`, `uninstall=SHELL` or `query=SHELL`."""
    compose_job = _JobComposer(composer)

    def compose_half_typed(words: list[str], mode: RunMode) -> ComposedJob:
        try:
            return compose_job(words, mode)
        except UsageError as error:
            # Hydra takes this exception to mean that there are no keys to offer.
            raise ConfigCompositionException from error

    app = HydraApp(composer.config_dirs, composer.primary, compose_half_typed)
    try:
        app.complete(request)
    except ValueError as error:
        raise UsageError(f"{error} For example: rlcli -sc install=bash") from None
