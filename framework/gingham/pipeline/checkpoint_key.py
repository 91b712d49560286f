"""The key under which a job's checkpoints are stored."""

import hashlib
import json
import platform
import uuid
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from gingham.inputs.settings import is_file
from gingham.pipeline.planner import Job
from gingham.pipeline.provenance import find_uninstalled_method
from gingham.registry.fingerprints import compute_fingerprints
from gingham.results.output_directory import RESULT_FILE

_LIBRARIES = "numpy", "scipy", "numba", "scikit-learn", "pandas", "PyWavelets"


def compute_checkpoint_key(job: Job, seed: int) -> str:
    """Return a hash of the data, settings, code and library versions that determine the result."""
    if find_uninstalled_method(job.analysis):  # Its code cannot be fingerprinted.
        return uuid.uuid4().hex[:24]
    matrix, analysis = job.input.matrix, job.analysis.model_dump(mode="json", exclude={"input"})
    dependencies = [
        *(analysis, seed, job.resource_request.choice.name, job.plan.backend.name, job.notes),
        *(job.get_input_hash(), str(matrix.device_data.dtype), matrix.samples, matrix.quantity),
        *(matrix.row_annotations, matrix.column_annotations, matrix.column_members),
        job.input.source.model_dump(mode="json"),
        compute_fingerprints(map(type, job.methods)),
        [platform.python_version(), *map(_get_library_version, _LIBRARIES)],
        [_hash_file(path) for path in _find_files(analysis)],
    ]
    return hashlib.sha256(json.dumps(dependencies, default=list).encode()).hexdigest()[:24]


def _get_library_version(library: str) -> str | None:
    try:
        return version(library)
    except PackageNotFoundError:
        return None


def _find_files(settings: Any) -> Iterator[str]:
    """Yield the strings in `settings` that name a file, such as gene sets or a plugin's input."""
    if isinstance(settings, str):
        yield from filter(is_file, (settings, f"{settings}/{RESULT_FILE}"))
    elif isinstance(settings, dict | list):
        for value in settings.values() if isinstance(settings, dict) else settings:
            yield from _find_files(value)


def _hash_file(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
