"""The study design of a selection analysis, from the row annotations of its input."""

from collections.abc import Sequence

import numpy as np

from gingham.backends.thread_pools import limit_blas_threads
from gingham.data.matrix import Matrix
from gingham.folds.design import ENCODED_COVARIATE_PREFIX, Design
from gingham.inputs.covariates import COVARIATE_PREFIX, CovariateEncoder
from gingham.inputs.settings import Input, find_sample_sheet
from gingham.selection.adjustment.confounding import check_confounding, check_separation
from gingham.selection.adjustment.design_encoder import DesignEncoder
from gingham.selection.adjustment.sites import interpret_mixed_groups


def resolve_design(
    matrix: Matrix, classes: Sequence[str], source: Input, checks_rank: bool, notes: list[str]
) -> tuple[Matrix, DesignEncoder]:
    """Interpret the groups, encode the covariates, and check for complete confounding.

    Parameters
    ----------
    matrix : Matrix of shape (sample_count, feature_count)
        It has the row annotation "labels", and any of "groups", "batches" and "covariate:NAME".
    classes : sequence of str
    source : Input
        Supplies the names of the columns that held the groups and batches.
    checks_rank : bool
        Whether the features will be adjusted, which needs every class contrast to be estimable.
    notes : list of str
        Receives the decisions and caveats.

    Returns
    -------
    matrix : Matrix
        With all the row annotations that `Design.from_matrix` reads.
    encoder : DesignEncoder

    Raises
    ------
    GinghamError
        If the class is completely confounded with the batches or covariates.
    """
    groups_column, batch_column = map(_get_column_name, (source.groups, source.batches))
    if "groups" in matrix.row_annotations:
        with limit_blas_threads():
            design = Design.from_matrix(matrix, classes)
            matrix = interpret_mixed_groups(matrix, design, groups_column or "groups", notes)
        if "sites" in matrix.row_annotations and not design.has_batches:
            batch_column = groups_column
    annotations = matrix.row_annotations
    encoder = DesignEncoder.from_annotations(annotations, batch_column)
    covariate_columns = {}
    if encoder.covariate_names:
        encoded_columns = enumerate(encoder.covariate_encoder.encode(annotations).T.tolist())
        matrix = matrix.replace(
            row_annotations={
                **annotations,
                **{
                    f"{ENCODED_COVARIATE_PREFIX}{index}": list(map(repr, column))
                    for index, column in encoded_columns
                },
            }
        )
    for name in encoder.covariate_names:
        annotation = {COVARIATE_PREFIX + name: annotations[COVARIATE_PREFIX + name]}
        covariate_columns[name] = CovariateEncoder.from_annotations(annotation).encode(annotation)
        if missing_count := np.isnan(covariate_columns[name]).any(axis=1).sum():
            notes.append(
                f"{missing_count} sample(s) have no value for the covariate {name}. They count as "
                "its mean, and keep their labels in the permutation test."
            )
    design = Design.from_matrix(matrix, classes)
    if checks_rank and (design.has_batches or design.has_covariates):
        check_confounding(design, covariate_columns)
    if design.has_covariates:
        check_separation(design, encoder.covariate_names, notes)
    return matrix, encoder


def _get_column_name(raw_value: object) -> str | None:
    """Return the column that `raw_value` names in the data or in a sample sheet, if any."""
    if not isinstance(raw_value, str):
        return None
    sheet = find_sample_sheet(raw_value)
    return (sheet[1] or None) if sheet else raw_value
