"""Opening specs and result directories."""

import json
import zlib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import yaml

from gingham.analysis.run import Run
from gingham.errors import GinghamError
from gingham.pipeline.analysis_types import get_analysis_type, get_result_model, get_spec_model
from gingham.registry.validation import validate_model
from gingham.results.output_directory import (
    CHECKPOINT_DIRECTORY,
    RESULT_FILE,
    SPEC_FILE,
    create_file_stems,
)
from gingham.results.records import FORMAT_VERSION, ResultFile
from gingham.specs.models import RunSpec
from gingham.specs.parser import parse_spec_file, parse_yaml

_CORRUPTION_ERRORS = (
    *(OSError, EOFError, ValueError, KeyError, TypeError),
    *(BadZipFile, zlib.error, yaml.YAMLError),
)


def validate_spec(content: Mapping[str, Any]) -> RunSpec:
    """Return the spec of `content`, with its paths resolved from the working directory."""
    return validate_model(get_spec_model(), content).resolve_paths(Path())


def read_spec(path: Path) -> RunSpec:
    """Return the spec in a YAML, TOML or JSON file, with its paths resolved from that file."""
    return parse_spec_file(path, get_spec_model())


def load(folder: str | PathLike[str]) -> Any:
    """Open a saved result directory.

    Parameters
    ----------
    folder : path-like
        A directory that a command, `gingham.run` or a result's `save` wrote.

    Returns
    -------
    Run or result
        A `Run` if a spec produced the directory, and otherwise the result of its one analysis.

    Raises
    ------
    GinghamError
        If the run is unfinished, a file is corrupt, or the format is newer than this version.
    """
    run = load_run(Path(folder).expanduser())
    return next(iter(run.values())) if run.is_from_call else run


def load_run(directory: Path) -> Run:
    """Open a result directory as a `Run`, even if it contains a single analysis."""
    if not (directory / RESULT_FILE).is_file():
        if (directory / CHECKPOINT_DIRECTORY).exists():
            raise GinghamError(f"the run in {directory} has not finished; repeat it to resume")
        raise GinghamError(f"{directory} has no {RESULT_FILE}; pass the directory that a run wrote")
    try:
        content = json.loads((directory / RESULT_FILE).read_bytes())
        if content["format"] <= FORMAT_VERSION:
            return _read_run(directory, validate_model(get_result_model(), content))
    except _CORRUPTION_ERRORS as error:
        cause = " ".join(str(error).split())
        raise GinghamError(
            f"{directory} is corrupt ({cause}); restore it, or repeat the run"
        ) from None
    raise GinghamError(
        f"{directory} has result format {content['format']}; upgrade gingham to open it"
    )


def _read_run(directory: Path, result_file: ResultFile) -> Run:
    records = result_file.analyses
    types = {name: get_analysis_type(record.kind) for name, record in records.items()}
    results = {
        name: types[name].result.read(directory, stem, records[name])
        for name, stem in create_file_stems(records).items()
    }
    spec = parse_yaml((directory / SPEC_FILE).read_text("utf-8"))
    run = Run(results, types, result_file.provenance, spec, from_call=result_file.from_call)
    run.directory = directory
    return run
