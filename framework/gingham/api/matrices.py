"""The Python functions that read, preprocess and score a matrix without searching it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from gingham.analysis.preparation import apply_steps, find_default_steps
from gingham.api.types import MatrixLike, MethodSpec, SampleMetadata, StepsSpec
from gingham.bands.binary_input import to_binary_csr
from gingham.bands.scores.ordering import BandScores, parse_order, score_ordering
from gingham.data.matrix import Matrix
from gingham.inputs.arguments import build_input_fields, build_labeled_input_fields
from gingham.inputs.loading import load_input, load_matrix
from gingham.inputs.settings import Input
from gingham.interfaces import BackendChoice, Selector
from gingham.registry import resolve_method
from gingham.registry.error_attribution import attribute_plugin_errors
from gingham.registry.validation import validate_model
from gingham.selection.outcomes.classes import drop_unlabeled_samples
from gingham.specs.models import Preprocessing


def read(
    path: str | PathLike[str],
    *,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    transpose: bool = False,
    reader: MethodSpec | None = None,
) -> Matrix:
    """Read a matrix, with its row and column names, from a file.

    Parameters
    ----------
    path : path-like
        A file in any supported format, or a 10x directory.
    ignore : sequence of str, optional
        Columns to read as annotations, as names or glob patterns. Text columns are always read as
        annotations.
    keep : sequence of str, optional
        Columns to read as data although a prefix marks them as annotations, as in `_age`.
    transpose : bool, default False
        Whether to swap rows and columns after reading.
    reader : str, mapping or Reader, optional
        The reader, or only its settings. By default the file's extension and content select it.

    Returns
    -------
    Matrix
        Its `notes` list what the reader inferred, and are copied into any result.
    """
    source = {
        "path": Path(path),
        "ignore": ignore,
        "keep": keep,
        "transpose": transpose,
        "reader": reader,
    }
    return _load_matrix(source)


def prepare(data: MatrixLike, steps: StepsSpec = None, *, labels: SampleMetadata = None) -> Matrix:
    """Apply preprocessing steps to an entire matrix.

    A step with fitted state is fitted to all samples here. For an unbiased estimate of
    performance, pass such a step to `select` instead, which fits it inside each fold.

    Parameters
    ----------
    data : matrix or path-like
        In any form that `bicluster` accepts.
    steps : str, mapping, Preparation or a list of those, optional
        By default, the steps that `select` would apply to `data`.
    labels : sequence of shape (sample_count,), mapping, str or path-like, optional
        The class of each sample, for steps that use classes. Unlabeled samples are dropped.

    Returns
    -------
    Matrix

    Examples
    --------
    >>> gingham.prepare([[1, 2], [4, 8]], "log2").values.tolist()
    [[0.0, 1.0], [2.0, 3.0]]
    """
    source = (
        build_input_fields(data)
        if labels is None
        else build_labeled_input_fields(data, labels=labels)
    )
    matrix = _load_matrix(source)
    notes = list(matrix.notes)
    matrix = matrix if labels is None else drop_unlabeled_samples(matrix, notes)
    resolved_steps = validate_model(Preprocessing, {"prepare": steps}).prepare
    with attribute_plugin_errors(resolved_steps or ()):
        if resolved_steps is None:
            resolved_steps = find_default_steps(matrix, Selector.kind, notes)
        return apply_steps(resolved_steps, matrix, notes)[0].replace(notes=notes)


def band_scores(
    data: MatrixLike, row_order: ArrayLike | None = None, column_order: ArrayLike | None = None
) -> BandScores:
    """Score how well an ordering of a 0/1 matrix forms a band.

    Parameters
    ----------
    data : matrix or path-like of shape (row_count, column_count)
        Zeros and ones, in any form that `band` accepts.
    row_order : sequence of shape (row_count,), optional
        Row indices or names. The default is the order of `data`.
    column_order : sequence of shape (column_count,), optional
        Column indices or names. The default is the order of `data`.

    Returns
    -------
    BandScores
        A dict of `gbs`, `average_band_width`, `flips` and `log_likelihood`.

    Examples
    --------
    >>> scores = gingham.band_scores([[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 1]])
    >>> round(scores["gbs"], 4), scores["flips"]
    (0.6714, 0)
    """
    matrix = load_matrix(data)
    row_indices = parse_order(row_order, matrix.row_names, "row")
    column_indices = parse_order(column_order, matrix.column_names, "column")
    ordered_values = to_binary_csr(matrix, "band_scores")[row_indices][:, column_indices]
    return score_ordering(ordered_values, resolve_method(BackendChoice, "numpy").open(0, 0))


def _load_matrix(source: dict[str, Any]) -> Matrix:
    return load_input(validate_model(Input, source).resolve_paths(Path())).matrix
