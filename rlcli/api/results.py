"""Runs, their metrics and their comparison, as pandas tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.api.composing import as_ref
from rlcli.base.console import counted, note
from rlcli.base.errors import UsageError
from rlcli.base.files import RUNS
from rlcli.base.trees import Tree, flatten
from rlcli.config.commands import CompareConfig

if TYPE_CHECKING:
    from pandas import DataFrame

    from rlcli.report.compare.records import Record
    from rlcli.report.compare.summary import Summary

# Folders or patterns, each searched for runs.
Places = str | Path | Sequence[str | Path]

_RUN_COLUMNS = "run", "algo", "env", "seed", "steps", "state"


def runs(runs: Places = ()) -> "DataFrame":
    """A row for each run that `runs` matches, or else for each under `runs/`, oldest first.

    After the columns of `rlcli list runs` come the keys of `result.json`, and then those of the config as `config.KEY`.
    """
    import pandas as pd

    from rlcli.run.folders import stored_config
    from rlcli.run.listing import list_runs

    rows, configs = [], []
    for run in list_runs(_texts(runs)):
        try:
            configs.append(flatten(stored_config(run.folder), "config."))
        except UsageError as error:
            note(f"Skipped {run.folder}, which can't be read: {error}")
            continue
        first = dict(
            zip(_RUN_COLUMNS, (str(run.folder), run.algo, run.env, run.seed, run.steps, run.state), strict=True)
        )
        # A result's own `seed` is that of its episodes.
        result = {"test_seed" if key == "seed" else key: value for key, value in flatten(run.result).items()}
        rows.append(first | {key: value for key, value in result.items() if value != {}})
    return pd.DataFrame(rows).join(pd.DataFrame(configs)) if rows else pd.DataFrame(columns=list(_RUN_COLUMNS))


def metrics(run: str | Path | Tree) -> "DataFrame":
    """The rows of `metrics.jsonl` of the run that a REF names or comes from. A metric is NaN in a row that lacks it."""
    import pandas as pd

    from rlcli.report.columns import read_columns

    columns = read_columns(_folder_with_metrics(str(as_ref(run))) / "metrics.jsonl")
    return pd.DataFrame(columns).astype({"step": int}) if "step" in columns else pd.DataFrame(columns=["step"])


def _folder_with_metrics(ref: str) -> Path:
    from rlcli.run import refs
    from rlcli.run.folders import holds_run

    if refs.is_tracked(ref):
        from rlcli.tracking.fetch import fetch_run_of

        return fetch_run_of(ref)
    folder = refs.locate_ref(ref)
    if holds_run(folder):
        return folder
    if folder.resolve().parent.name == "checkpoints" and holds_run(owner := folder.resolve().parents[1]):
        return owner
    raise UsageError(f"{ref} holds a policy alone, without the metrics of the run that trained it.")


def compare(
    runs: Places = (),
    *,
    experiment: str | None = None,
    by: str | Sequence[str] = (),
    metric: str = "eval/return",
    out: str | Path | None = None,
) -> "DataFrame":
    """As `rlcli compare`. Returns the rows of `summary.csv`, and writes the report only if `out` is given."""
    import pandas as pd

    from rlcli.report.compare.summary import COLUMNS

    summary = summary_from(
        CompareConfig(runs=_texts(runs), experiment=experiment, by=_texts(by), metric=metric, out=None)
    )
    if out is not None:
        write_report(summary, Path(out))
    for warning in summary.warnings:
        note(f"Warning: {warning}")
    return pd.DataFrame(summary.rows(), columns=list(COLUMNS))


def summary_from(config: CompareConfig) -> "Summary":
    from rlcli.report.compare.groups import grouped, without_repeats
    from rlcli.report.compare.summary import summarise

    records = _scored_records(config)
    if not records:
        raise UsageError(f"None of the runs could be read, or none has {config.metric}.")
    distinct = without_repeats(records, config.metric)
    if repeats := len(records) - len(distinct):
        note(f"Left out {counted(repeats, 'run')} with the config, seed and score of another.")
    return summarise(grouped(distinct, config.by), config.metric)


def write_report(summary: "Summary", out: Path | None) -> Path:
    """Returns its folder, which is a new one under `runs/` if `out` is None."""
    from rlcli.report.compare import output
    from rlcli.run.folders import new_folder

    folder = new_folder(None, "compare") if out is None else out.expanduser()
    if folder.is_file():
        raise UsageError(f"out={folder} is a file, not a folder.")
    try:
        output.write(folder, summary)
    except OSError as error:
        raise UsageError(f"Can't write in {folder}: {error.strerror}.") from None
    return folder


def _scored_records(config: CompareConfig) -> list["Record"]:
    """The runs from MLflow and from folders. One that can't be read, or lacks the metric, is skipped with a note."""
    from rlcli.run.listing import matching_runs
    from rlcli.tracking.fetch import fetch_records

    fetched = fetch_records(config.experiment, config.metric) if config.experiment else []
    sources: list[Record | Path] = [*fetched, *matching_runs(config.runs or ([] if fetched else [str(RUNS)]))]
    records = []
    for source in sources:
        try:
            record = _read_record(source, config.metric) if isinstance(source, Path) else source
            record.score(config.metric)
        except (UsageError, ValueError, RecursionError) as error:
            note(f"Skipped {source if isinstance(source, Path) else source.name}: {error}")
        else:
            records.append(record)
    return records


def _read_record(folder: Path, metric: str) -> "Record":
    from rlcli.report.columns import read_columns
    from rlcli.report.compare.records import Record, needed_columns
    from rlcli.run.folders import stored_config

    config = flatten(stored_config(folder))
    columns = read_columns(folder / "metrics.jsonl", needed_columns(metric))
    return Record(str(folder), config, columns, is_finished=(folder / "result.json").exists())


def _texts(values: Places) -> list[str]:
    return [str(as_ref(value)) for value in ([values] if isinstance(values, str | Path | dict) else values)]
