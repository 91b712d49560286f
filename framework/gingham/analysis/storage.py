"""Writing the results of a run as a result directory."""

import shutil
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import yaml

from gingham.report.model import ReportLimits, Section
from gingham.results.output_directory import (
    FIGURES_DIRECTORY,
    REPORT_FILE,
    RESULT_FILE,
    SPEC_FILE,
    create_file_stems,
    write_directory_atomically,
)
from gingham.results.records import AnalysisRecord, Provenance, ResultFile


class Storable(Protocol):
    """The methods of `AnalysisResult` that `save_results` calls."""

    def write(self, directory: Path, stem: str) -> AnalysisRecord: ...

    def create_section(self, limits: ReportLimits) -> Section: ...


class SavedPaths(NamedTuple):
    """The outcome of `save_results`."""

    directory: Path
    backup_directory: Path | None
    """The new name of the result that `directory` contained before, if any."""


def save_results(
    results: Mapping[str, Storable],
    provenance: Provenance,
    spec: dict[str, Any],
    directory: str | PathLike[str],
    *,
    from_call: bool,
) -> SavedPaths:
    """Write a result directory atomically.

    A failure in the report does not lose the results: they are saved without it, and a
    `RuntimeWarning` names the cause.

    Parameters
    ----------
    results : mapping of str to AnalysisResult
        The result of each analysis, by name.
    provenance : Provenance
        The versions, backend, seed and input hashes of the run.
    spec : dict
        The run spec with all defaults resolved, which is saved as `spec.yaml`.
    directory : path-like
        The destination. An earlier result there is renamed, never deleted.
    from_call : bool
        Whether `gingham.load` should return the single result instead of a `Run`.

    Returns
    -------
    SavedPaths
    """
    destination = Path(directory).expanduser().resolve()
    report_errors: list[Exception] = []

    def write_files(staging_directory: Path) -> None:
        records = {
            name: results[name].write(staging_directory, stem)
            for name, stem in create_file_stems(results).items()
        }
        result_file = ResultFile(from_call=from_call, provenance=provenance, analyses=records)
        (staging_directory / RESULT_FILE).write_text(
            result_file.model_dump_json(), encoding="utf-8"
        )
        (staging_directory / SPEC_FILE).write_text(_format_spec(spec), encoding="utf-8")
        if not spec.get("report", True):
            return
        try:
            _write_report(results, provenance, spec, staging_directory)
        except Exception as error:
            report_errors.append(error)
            (staging_directory / REPORT_FILE).unlink(missing_ok=True)
            shutil.rmtree(staging_directory / FIGURES_DIRECTORY, ignore_errors=True)

    backup_directory = write_directory_atomically(destination, write_files)
    # Warn only after the rename, because a warning filter can convert this to an exception.
    for error in report_errors:
        message = f"the results are in {destination}, but {REPORT_FILE} could not be created"
        warnings.warn(f"{message}: {error!r}", RuntimeWarning, stacklevel=3)
    return SavedPaths(destination, backup_directory)


def _format_spec(spec: dict[str, Any]) -> str:
    return yaml.safe_dump(
        spec, sort_keys=False, allow_unicode=True, default_flow_style=None, width=100
    )


def _write_report(
    results: Mapping[str, Storable], provenance: Provenance, spec: dict[str, Any], directory: Path
) -> None:
    from gingham.report.html import write_report  # Imports Jinja2.

    limits = ReportLimits().divide_limits(len(results))
    sections = {name: result.create_section(limits) for name, result in results.items()}
    write_report(sections, provenance, spec, directory)
