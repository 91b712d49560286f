"""The grouping of undeclared replicates, so that folds and permutations keep them together."""

from dataclasses import replace

import numpy as np

from gingham.backends.thread_pools import limit_blas_threads
from gingham.data.matrix import Matrix
from gingham.data.replicates import describe_groups, find_replicates, join_partitions, name_groups
from gingham.errors import format_names, format_value
from gingham.folds.design import Design, encode_labels
from gingham.selection.evaluation.settings import Evaluation


def group_replicates(
    matrix: Matrix, design: Design, min_class_size: int, notes: list[str]
) -> Matrix:
    """Find replicates that `design` does not declare, and join them with its groups.

    Only samples of one class are linked. A false link removes a chance resemblance that favors
    the observed labels and no permuted ones, so it makes the test conservative, not liberal.

    Parameters
    ----------
    matrix : Matrix of shape (sample_count, feature_count)
    design : Design
    min_class_size : int
        A class is left unchanged if it would have fewer groups than this.
    notes : list of str
        Receives the groups.

    Returns
    -------
    Matrix
        `matrix` itself if no samples were linked, or else a copy with new row annotations
        "groups" and, if it had them, "blocks".
    """
    annotations = matrix.row_annotations
    batches = design.batches if design.has_batches else None
    # Idle BLAS threads would still be busy-waiting when the folds start.
    with limit_blas_threads():
        blocks = find_replicates(matrix, 0, design.labels, batches, design.blocks)
    if "sites" in annotations:  # Each site is held out entirely, so no group may span two sites.
        blocks = encode_labels(zip(blocks.tolist(), annotations["sites"], strict=True))
    if blocks.max() == design.blocks.max():
        return matrix

    grouped_design = replace(design, units=join_partitions(design.units, blocks).astype(np.intp))
    is_collapsed = grouped_design.class_unit_counts < np.minimum(
        min_class_size, design.class_unit_counts
    )
    if is_collapsed.any():
        class_names = (format_value(design.class_names[i]) for i in np.flatnonzero(is_collapsed))
        notes.append(
            f"The samples of {format_names(class_names, 5)} form fewer than {min_class_size} "
            "clusters, which were treated as subtypes. If each cluster is one subject, there are "
            "too few subjects, and the performance and the p-values are overoptimistic."
        )
        # Links in one class also join the mixed groups of another, so they are all removed.
        is_reverted = is_collapsed[design.labels] | design.is_mixed.any()
        blocks = encode_labels(np.where(is_reverted, -1 - design.blocks, blocks).tolist())
        if blocks.max() == design.blocks.max():
            return matrix

    block_counts = np.bincount(blocks[np.unique(design.blocks, return_index=True)[1]])
    rows = np.flatnonzero(block_counts[blocks] > 1)
    new_groups = encode_labels(blocks[rows].tolist())
    notes.append(
        f"{describe_groups(new_groups, [matrix.row_names[row] for row in rows], 'samples')} Each "
        "group is kept together in folds and permutations; groups: none disables this."
    )
    units = join_partitions(design.units, blocks)
    changes = {"groups": name_groups(units, annotations.get("groups", matrix.row_names))}
    if "blocks" in annotations:
        changes["blocks"] = list(map(str, blocks))
    return matrix.replace(row_annotations={**annotations, **changes})


def adapt_evaluation(evaluation: Evaluation, declared_design: Design, design: Design) -> Evaluation:
    """Return `evaluation` with splits that hold out inferred groups in place of their samples.

    Parameters
    ----------
    evaluation : Evaluation
        The settings that the user chose for `declared_design`.
    declared_design, design : Design
        The design before and after `group_replicates`.

    Returns
    -------
    Evaluation
    """
    if (
        evaluation.scheme == "leave-one-out"
        and design.has_groups
        and not declared_design.has_groups
    ):
        return evaluation.model_copy(update={"scheme": "leave-one-group-out"})
    unit_count = len(design.unit_class_counts)
    if unit_count < evaluation.outer <= len(declared_design.unit_class_counts):
        return evaluation.model_copy(update={"outer": unit_count})
    return evaluation
