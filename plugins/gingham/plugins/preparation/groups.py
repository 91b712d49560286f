"""Averaging of replicate columns."""

import numpy as np

from gingham import GinghamError, Matrix
from gingham.interfaces import Preparation


class AverageGroups(Preparation):
    """Averaging of replicate columns."""

    name = "average-groups"
    summary = "Average the columns of each group. Runs last whenever the input has groups."
    accepts_missing = True

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Return one column per group, in order of first appearance."""
        from gingham.plugins.preparation.group_kernels import average_columns

        if "groups" not in matrix.column_annotations:
            raise GinghamError(
                f"{self.name}: the input has no groups; pass groups with one value per column"
            )
        group_columns: dict[str, list[int]] = {}
        for column, group in enumerate(matrix.column_annotations["groups"]):
            group_columns.setdefault(group, []).append(column)
        index_by_group = dict(zip(group_columns, range(len(group_columns)), strict=True))
        group_indices = np.array(
            [index_by_group[name] for name in matrix.column_annotations["groups"]], np.uintp
        )
        means = np.empty((matrix.shape[0], len(group_columns)), matrix.values.dtype)
        sums, counts = np.empty((2, len(group_columns)))
        average_columns(matrix.values, group_indices, sums, counts, means)
        notes.append(f"{matrix.shape[1]} columns were averaged into {len(group_columns)} groups.")
        return matrix.replace(
            values=means,
            column_names=group_columns,
            column_annotations={},
            column_members={
                group: [matrix.column_names[column] for column in columns]
                for group, columns in group_columns.items()
            },
        )
