"""The Bimax biclusterer: binarize, enumerate the maximal blocks of ones, and score them."""

from importlib import import_module
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictInt

from gingham import Bicluster, GinghamError, Matrix
from gingham.backends import BoolArray
from gingham.biclusters import CHANCE_SCORE, merged
from gingham.interfaces import Biclusterer, Context
from gingham.plugins.biclusterers.bimax.binarization import Direction, binarize_values
from gingham.plugins.biclusterers.bimax.margins import MarginNullModel


class Bimax(Biclusterer):
    """Binary inclusion-maximal biclustering (Bimax)."""

    name = "bimax"
    summary = "Blocks of ones to which no row or column can be added."
    citation = (
        "Prelic A, Bleuler S, Zimmermann P, et al. (2006). A systematic comparison and evaluation "
        "of biclustering methods for gene expression data. Bioinformatics 22:1122-1129."
    )
    accepts_missing = thread_safe = True
    chance_score = CHANCE_SCORE

    min_rows: StrictInt = Field(
        2, ge=1, le=10**9, description="Minimum number of rows of a bicluster."
    )
    min_columns: StrictInt = Field(
        2, ge=1, le=10**9, description="Minimum number of columns of a bicluster."
    )
    threshold: float | None = Field(
        None,
        description="Binarization threshold: a value beyond it becomes 1. By default, two-valued "
        "data is used as is, and in other data about the 20% of values farthest from their "
        "medians become 1.",
    )
    direction: Direction | None = Field(
        None,
        description="Whether high or low values become 1. either searches both separately, with "
        "an explicit threshold applied as plus and minus its value. The default is high for "
        "two-valued data or an explicit threshold, and otherwise either.",
    )
    max_steps: StrictInt = Field(
        20_000,
        ge=1,
        le=10_000_000,
        description="Maximum number of submatrices that the enumeration visits. A submatrix of "
        "over 10,000 elements counts as several.",
    )
    descents: StrictInt = Field(
        8,
        ge=1,
        le=10_000,
        description="Number of greedy searches per row or column of the shorter axis, if the "
        "enumeration reaches max_steps.",
    )
    max_biclusters: StrictInt = Field(
        100, ge=1, le=1_000_000, description="Maximum number of biclusters per direction."
    )
    max_overlap: float | None = Field(
        0.5,
        ge=0,
        lt=1,
        description="Drop a bicluster if more than this fraction of it overlaps higher-scoring "
        "biclusters. null (None in Python) keeps all.",
    )

    def settled(self, matrix: Matrix) -> Self:
        """Check the size limits, and import the kernels before threads race to import them."""
        self._check_shape(matrix)
        import_module(f"{__package__}.binary_matrix")
        return self

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        """Search one binary matrix per direction, and merge the results."""
        self._check_shape(matrix)  # Preprocessing may have dropped rows or columns.
        masks = binarize_values(matrix.values, self.threshold, self.direction)
        self._check_threshold(masks, matrix)
        biclusters_by_direction, completion_flags = zip(*map(self._search_mask, masks), strict=True)
        biclusters = [block for blocks in biclusters_by_direction for block in blocks]
        if self.max_overlap is not None:
            chance_blocks = [block for block in biclusters if block.score <= CHANCE_SCORE]
            unscored = (block for block in biclusters if np.isnan(block.score))
            biclusters = merged(unscored, matrix, context, self.max_overlap) + chance_blocks
        context.details["complete"] = all(completion_flags)
        if not all(completion_flags):
            context.notes.append(
                f"The enumeration stopped at max_steps={self.max_steps:,}, and the remainder was "
                "searched greedily for large blocks. To complete it, raise max_steps, "
                "min_rows or min_columns."
            )
        reportable_blocks = [
            block for block in biclusters if self.max_overlap is None or block.score > CHANCE_SCORE
        ]
        if (
            min(len(reportable_blocks), max(map(len, biclusters_by_direction)))
            >= self.max_biclusters
        ):
            context.notes.append(
                "There may be more biclusters; raise max_biclusters to report them."
            )
        return biclusters

    def _check_shape(self, matrix: Matrix) -> None:
        for axis, count in zip(("rows", "columns"), matrix.shape, strict=True):
            if (min_count := getattr(self, f"min_{axis}")) > count:
                raise GinghamError(
                    f"{self.name}: min_{axis} is {min_count}, but there are only {count} {axis} to "
                    f"search; lower min_{axis}"
                )

    def _check_threshold(self, masks: list[BoolArray], matrix: Matrix) -> None:
        if self.threshold is not None and not any(mask.any() for mask in masks):
            raise GinghamError(
                f"{self.name}: no value is beyond threshold={self.threshold:g}; pass a threshold "
                f"between {np.nanmin(matrix.values):g} and {np.nanmax(matrix.values):g}"
            )

    def _search_mask(self, mask: BoolArray) -> tuple[list[Bicluster], bool]:
        """Return the top-scoring maximal blocks, and whether the enumeration was complete."""
        from gingham.plugins.biclusterers.bimax.binary_matrix import BinaryMatrix

        # A wide mask is transposed, and slicing by this step then swaps (row, column) pairs.
        axis_step = -1 if mask.shape[0] < mask.shape[1] else 1
        binary = BinaryMatrix.from_mask(
            mask.T if axis_step < 0 else mask, *(self.min_rows, self.min_columns)[::axis_step]
        )
        blocks, is_complete = binary.enumerate_blocks(self.max_steps)
        if not is_complete:  # The enumerated blocks come from the first branches, and are similar.
            blocks = blocks.select_top_blocks(self.max_biclusters).merge_blocks(
                binary.run_greedy_descents(self.descents)
            )
        if self.max_overlap is None:
            blocks = blocks.select_top_blocks(self.max_biclusters)
        else:
            blocks = binary.filter_overlapping_blocks(
                blocks.select_top_blocks(), self.max_overlap, self.max_biclusters
            )
        null_model = MarginNullModel(mask)
        return [
            _create_bicluster(null_model, *binary.decode_block(bitset)[::axis_step])
            for bitset in blocks.bitsets
        ], is_complete


def _create_bicluster(
    null_model: MarginNullModel, rows: NDArray[np.intp], columns: NDArray[np.intp]
) -> Bicluster:
    """Assign the margin score if the margins explain the block, or NaN to use the default score.

    The default score alone would accept a few rows of nearly all ones, whose residuals are similar.
    """
    score = null_model.score_block(rows, columns)
    return Bicluster(rows, columns, score=score if score <= CHANCE_SCORE else np.nan)
