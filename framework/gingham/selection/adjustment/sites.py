"""The interpretation of groups with several classes: sites, or subjects with replicates."""

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.data.matrix import Matrix
from gingham.folds.design import Design

_MAX_FEATURES = 1000
_MIN_PAIR_COUNT = 8  # Eight pairs have 256 permutations, which is enough for a small p-value.
_MIN_VARIANCE_RATIO = 1.25  # Between-block to within-block variance that indicates replicates.
_MIN_SITE_SIZE = 10
# The intraclass correlation of same-class samples up to which a large group is a site. A variance
# ratio would not do, because it grows with the group size, and real sites differ in case mix.
_MAX_SITE_CORRELATION = 0.2


def interpret_mixed_groups(
    matrix: Matrix, design: Design, groups_name: str, notes: list[str]
) -> Matrix:
    """Decide whether the same-class samples of a mixed group are independent.

    A mixed group has several classes. Its samples of one class must keep a common label in every
    permutation if they are replicates. Otherwise they are permuted individually. Large groups of
    independent samples are sites: they are batches, which the outer splits do not divide.

    Parameters
    ----------
    matrix : Matrix of shape (sample_count, feature_count)
        It has the row annotation "groups".
    design : Design
    groups_name : str
        The name of the covariate that represents the sites, if there are other batches too.
    notes : list of str
        Receives the decision.

    Returns
    -------
    Matrix
        `matrix`, with "groups" replaced by the row annotation "sites" if they are sites, or with
        "blocks" added if they are small and their samples are permuted individually.
    """
    class_counts = design.unit_class_counts[design.is_mixed]
    if not len(class_counts) or class_counts.max() == 1:
        return matrix
    variance_ratio, block_size = _compute_block_variance_ratio(matrix, design)
    correlation = (variance_ratio - 1) / (variance_ratio - 1 + block_size)
    # A single sample of another class may be mislabeled, and does not make a group a site.
    site_sizes = class_counts[np.count_nonzero(class_counts > 1, axis=1) > 1].sum(axis=1)
    is_large = 2 * site_sizes[site_sizes >= _MIN_SITE_SIZE].sum() >= len(design.units)
    if is_large and not correlation > _MAX_SITE_CORRELATION:
        notes.append(
            "The groups are large and contain several classes, so they were treated as sites: as "
            "batches of independent samples, each of which is held out entirely."
        )
        return _convert_groups_to_sites(matrix, design, groups_name)
    is_balanced = (
        (class_counts == 0) | (class_counts == class_counts.max(axis=1, keepdims=True))
    ).all()
    is_paired = is_balanced and len(class_counts) >= _MIN_PAIR_COUNT
    if is_paired or not variance_ratio <= _MIN_VARIANCE_RATIO:
        notes.append(
            "Samples with the same group and class were treated as replicates, so their labels "
            "are permuted together."
        )
        return matrix
    notes.append(
        "Samples with the same group and class do not appear to be replicates, so their labels "
        "are permuted individually."
    )
    blocks = np.where(
        design.is_mixed[design.units], -1 - np.arange(len(design.units)), design.blocks
    )
    return matrix.replace(
        row_annotations={**matrix.row_annotations, "blocks": list(map(str, blocks))}
    )


def _convert_groups_to_sites(matrix: Matrix, design: Design, groups_name: str) -> Matrix:
    """Make the groups the batches, or a covariate if existing batches span several of them."""
    annotations = dict(matrix.row_annotations)
    sites = annotations["sites"] = annotations.pop("groups")
    if not design.has_batches:
        annotations["batches"] = sites
    elif len(set(zip(design.batches, design.units, strict=True))) > design.batches.max() + 1:
        annotations[f"covariate:{groups_name}"] = sites
    return matrix.replace(row_annotations=annotations)


def _compute_block_variance_ratio(matrix: Matrix, design: Design) -> tuple[float, float]:
    """Return the ratio of the variances between and within blocks, and the mean block size.

    This is an F ratio over the mixed groups, pooled over features, after removing the group and
    class effects. It is NaN if it cannot be estimated.
    """
    is_mixed = design.is_mixed[design.units]
    units, blocks, labels = design.units[is_mixed], design.blocks[is_mixed], design.labels[is_mixed]
    class_indicator = np.eye(len(design.class_names))[labels]
    class_indicator -= _broadcast_group_means(class_indicator, units)
    residuals = _normalize_features(matrix)[is_mixed]
    residuals -= _broadcast_group_means(residuals, units)
    class_effects, _, rank, _ = np.linalg.lstsq(class_indicator, residuals)
    residuals -= class_indicator @ class_effects
    between_squares = (_broadcast_group_means(residuals, blocks) ** 2).sum(axis=0)
    total_squares, block_count = (residuals**2).sum(axis=0), len(set(blocks))
    within_dof, between_dof = len(blocks) - block_count, block_count - len(set(units)) - rank
    if between_dof < 1 or not (has_variance := total_squares > 1e-9).any():
        return np.nan, len(blocks) / block_count
    fraction = (between_squares[has_variance] / total_squares[has_variance]).mean()
    ratio = fraction * within_dof / (max(1 - fraction, 1e-12) * between_dof)
    return float(ratio), len(blocks) / block_count


def _normalize_features(matrix: Matrix) -> FloatArray:
    """Return evenly spaced non-constant features, centered and scaled to unit norm.

    There are at most `_MAX_FEATURES` columns. Missing values become 0.
    """
    stride = -(-matrix.shape[1] // _MAX_FEATURES)
    values = matrix.get_submatrix(columns=np.s_[::stride]).astype(float)
    is_observed = ~np.isnan(values)
    centered = np.where(is_observed, values - np.fmin.reduce(values, axis=0), 0)
    centered -= is_observed * (centered.sum(axis=0) / np.maximum(is_observed.sum(axis=0), 1))
    norms = np.linalg.norm(centered, axis=0)
    return centered[:, norms > 0] / norms[norms > 0]


def _broadcast_group_means(values: FloatArray, group_ids: IntArray) -> FloatArray:
    """Replace each row of `values` with the mean of the rows that have its group ID."""
    sums = np.zeros((group_ids.max() + 1, values.shape[1]))
    np.add.at(sums, group_ids, values)
    return sums[group_ids] / np.bincount(group_ids)[group_ids, None]
