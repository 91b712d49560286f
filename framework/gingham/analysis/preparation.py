"""Preprocessing: from the input matrix to the matrix that is searched."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gingham.analysis.analysis_type import AnalysisRequest
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.interfaces import FeatureStep, Method, Preparation, Search
from gingham.registry import get_catalog, resolve_method


def create_preprocessed_search[S: Search](
    request: AnalysisRequest,
    create_search: Callable[[Any, Matrix, int, list[str]], S],
    infer_groups: Callable[[Matrix, list[str]], list[str] | None] | None = None,
) -> tuple[S, list[Preparation]]:
    """Apply the preprocessing steps to the entire matrix, and create an unsupervised search of it.

    Parameters
    ----------
    request : AnalysisRequest
    create_search : callable
        Accepts the method, the preprocessed matrix, the seed and the notes.
    infer_groups : callable, optional
        Accepts the preprocessed matrix and the notes. If it returns a group for each column, the
        groups are averaged.

    Returns
    -------
    search : Search
    steps : list of Preparation
        The steps that ran, with their defaults resolved.
    """
    if (
        keys := request.source.metadata.keys()
        - {"labels"}
        - request.matrix.column_annotations.keys()
    ):
        raise GinghamError(
            f"{min(keys)}: with labels, the samples are the rows, but {request.key} needs them as "
            "the columns; set a separate input for this analysis"
        )
    matrix, steps = apply_steps(request.steps, request.matrix, request.notes)
    if infer_groups and (groups := infer_groups(matrix, request.notes)):
        groups_by_name = dict(zip(matrix.column_names, groups, strict=True))
        request.record_groups(request.matrix.column_names, groups_by_name)
        matrix = matrix.replace(column_annotations={**matrix.column_annotations, "groups": groups})
        matrix = resolve_method(Preparation, "average-groups").apply(matrix, request.notes)
    try:
        return create_search(request.method, matrix, request.seed, request.notes), steps
    except GinghamError as error:
        if matrix.shape != request.matrix.shape:
            step_names = ", ".join(step.name for step in steps)
            error.args = (
                f"after {step_names}, which left {matrix.shape[0]} x {matrix.shape[1]}, {error}; "
                "or relax the preprocessing, or set prepare to none",
            )
        raise


def apply_steps(
    steps: list[Preparation], matrix: Matrix, notes: list[str]
) -> tuple[Matrix, list[Preparation]]:
    """Apply preprocessing steps to an entire matrix.

    Parameters
    ----------
    steps : list of Preparation
    matrix : Matrix
    notes : list of str
        Receives a sentence for each decision.

    Returns
    -------
    matrix : Matrix
        The output of the last step.
    resolved_steps : list of Preparation
        `steps` with their defaults resolved.
    """
    resolved_steps = []
    for step in steps:
        resolved_steps.append(step.settled(matrix, notes))
        matrix = _apply_step(resolved_steps[-1], coerce_input(step, matrix, notes), notes)
    return matrix, resolved_steps


def _apply_step(step: Preparation, matrix: Matrix, notes: list[str]) -> Matrix:
    """Apply `step`, on the transpose if it expects the samples along the other axis."""
    sample_axis = None if getattr(step, "is_elementwise", False) else step.sample_axis
    if None in (sample_axis, matrix.samples) or sample_axis == matrix.samples:
        output = step.apply(matrix, notes)
    else:
        output = step.apply(matrix.transpose(), notes).transpose()
        output = output.replace(column_members=matrix.column_members)
    if isinstance(step, FeatureStep) and output.shape != matrix.shape:
        axis_lengths = zip(matrix.shape, output.shape, strict=True)
        input_count, output_count = max(axis_lengths, key=lambda pair: pair[0] - pair[1])
        notes.append(f"{step.name} kept {output_count} of {input_count} features.")
    return output


def find_default_steps(matrix: Matrix, search_kind: str, notes: list[str]) -> list[Preparation]:
    """Return the installed steps that declare themselves the default for this input.

    Parameters
    ----------
    matrix : Matrix
    search_kind : str
        The `kind` of the search's interface, such as "selector".
    notes : list of str
        Receives the reason for the steps.

    Returns
    -------
    list of Preparation
    """
    steps_by_reason: dict[str, list[Preparation]] = {}
    for entry in get_catalog().list_entries(Preparation.kind):
        assert issubclass(entry.cls, Preparation)
        if default := entry.cls.called_for(matrix, search_kind):
            step, reason = default
            steps_by_reason.setdefault(reason, []).append(step)
    for reason, steps in steps_by_reason.items():
        step_names, verb = ", ".join(step.name for step in steps), "were" if steps[1:] else "was"
        notes.append(f"{reason}, so {step_names} {verb} applied; prepare: none disables this.")
    return [step for steps in steps_by_reason.values() for step in steps]


def coerce_input(method: Method, matrix: Matrix, notes: list[str]) -> Matrix:
    """Return `matrix` in a form that `method` accepts: dense, unless it accepts sparse input.

    Raises
    ------
    GinghamError
        If `matrix` has missing values and `method` does not accept them.
    """
    if not method.accepts_missing and matrix.missing_count:
        raise GinghamError(
            f"{method.name} does not accept missing values, and "
            f"{matrix.describe_first_match(np.isnan(matrix.host_data))}; "
            "impute them, or use another method"
        )
    if method.accepts_sparse or not matrix.is_sparse:
        return matrix
    notes.append(f"The sparse matrix was made dense for {method.name}.")
    return matrix.to_dense_checked(method.name)
