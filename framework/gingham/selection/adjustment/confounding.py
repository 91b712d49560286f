"""The check that the class can be separated from the batches and covariates."""

from collections.abc import Mapping

import numpy as np

from gingham.backends import FloatArray
from gingham.errors import GinghamError, format_names, format_value
from gingham.folds.design import Design
from gingham.selection.outcomes.permutation import LabelPermuter

_RANK_TOLERANCE = 1e-6
# The fractions of permutations that reproduce the labels, from which a note or an error follows.
_NOTE_FRACTION, _ERROR_FRACTION = 0.05, 0.95
_PERMUTATION_COUNT = 100


def check_confounding(design: Design, covariate_columns: Mapping[str, FloatArray]) -> None:
    """Check that the batches and covariates leave every difference between classes estimable.

    A batch of one class is valid, provided that other batches connect all classes.

    Parameters
    ----------
    design : Design
    covariate_columns : mapping of str to FloatArray of shape (sample_count, column_count)
        The encoded columns of each covariate, by name. NaN marks a missing value.

    Raises
    ------
    GinghamError
        If a class contrast is a linear function of the batches and covariates.
    """
    if _is_confounded(design, []):
        class_sets = {frozenset(design.labels[design.batches == b]) for b in set(design.batches)}
        connected = {0}
        for _ in design.class_names:
            connected = connected.union(*(classes for classes in class_sets if classes & connected))
        names = [format_value(design.class_names[label]) for label in sorted(connected)]
        raise GinghamError(
            f"batches: no batch has {format_names(names, 3)} together with another class, so "
            "class is confounded with batch; add samples of different classes that were measured "
            "in the same batch"
        )
    if not _is_confounded(design, list(covariate_columns.values())):
        return
    names = [name for name, array in covariate_columns.items() if _is_confounded(design, [array])]
    raise GinghamError(
        "covariates: the class is completely confounded with "
        f"{format_names(map(format_value, names or covariate_columns), 5)}"
        f"{' and the batches' * design.has_batches}, so their effects cannot be separated; add "
        "samples of different classes that have the same covariate values, or remove the covariate"
    )


def check_separation(design: Design, covariate_names: list[str], notes: list[str]) -> None:
    """Check that the classes overlap in their covariates, so that labels can be exchanged.

    Parameters
    ----------
    design : Design
        It has covariates.
    covariate_names : list of str
    notes : list of str
        Receives a caveat if the overlap is so small that the p-value cannot be small.

    Raises
    ------
    GinghamError
        If the covariates determine the class, although not as a linear function.
    """
    permuter = LabelPermuter(design)
    if permuter.log_labeling_count < np.log(
        _PERMUTATION_COUNT
    ):  # The covariates are not the cause.
        return
    labels = design.labels[permuter.sample_conditional_permutations(range(_PERMUTATION_COUNT), 0)]
    unchanged_fraction = (labels == design.labels).all(axis=1).mean()
    names = format_names(map(format_value, covariate_names), 5)
    if unchanged_fraction >= _ERROR_FRACTION:
        raise GinghamError(
            f"covariates: the class is completely confounded with {names}, whose observed values "
            "do not overlap between the classes; add samples of different classes that have "
            "similar covariate values, or remove the covariate"
        )
    if unchanged_fraction >= _NOTE_FRACTION:
        notes.append(
            f"The classes hardly overlap in {names}, so the adjustment extrapolates, and the "
            "p-value of the permutation test cannot be very small."
        )


def _is_confounded(design: Design, covariates: list[FloatArray]) -> bool:
    """Return whether the class indicators lose rank after regression on batches and covariates."""
    contrast_count = len(design.class_names) - 1
    columns = np.column_stack([np.eye(contrast_count + 1)[design.labels, 1:], *covariates])
    means = np.nansum(columns, axis=0) / np.maximum((~np.isnan(columns)).sum(axis=0), 1)
    columns = np.nan_to_num(columns - means)
    sums = np.zeros((design.batches.max() + 1, columns.shape[1]))
    np.add.at(sums, design.batches, columns)
    columns -= (sums / np.bincount(design.batches)[:, None])[design.batches]
    rank = np.linalg.matrix_rank(columns, _RANK_TOLERANCE)
    if covariates:
        rank -= np.linalg.matrix_rank(columns[:, contrast_count:], _RANK_TOLERANCE)
    return bool(rank < contrast_count)
