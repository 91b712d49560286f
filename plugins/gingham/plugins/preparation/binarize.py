"""Thresholding of values to presence (1) and absence (0)."""

from typing import Literal

import numpy as np
from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.backends import FloatArray
from gingham.interfaces import FittedState, SampleStep


class Binarize(SampleStep):
    """Thresholding of values to 0 and 1."""

    name = "binarize"
    summary = "Map values above a threshold to 1, and all other values to 0."
    accepts_sparse = accepts_missing = thread_safe = is_elementwise = True
    requires_fit = False

    threshold: float = Field(0, description="Values above it become 1. An equal value becomes 0.")
    missing: Literal["keep", "absent"] = Field(
        "keep", description="Whether a missing value stays missing (keep) or becomes 0 (absent)."
    )

    def transform(self, values: FloatArray, learned: FittedState) -> FloatArray:
        binary = (values > self.threshold).astype(np.float32)
        if self.missing == "keep":
            binary[np.isnan(values)] = np.nan
        return binary

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Threshold a dense or sparse matrix, and reject a constant result."""
        if self.threshold < 0:  # The implicit zeros of a sparse matrix become 1.
            matrix = matrix.to_dense_checked(f"{self.name} with a threshold below 0")
        binary = self.transform(matrix.host_data, {})
        if not (is_above := binary == 1).any():
            raise GinghamError(
                f"{self.name}: no value is above {self.threshold:g}; decrease threshold"
            )
        if (
            binary.size == np.prod(matrix.shape)
            and is_above.all()
            and (matrix.host_data != 1).any()
        ):
            raise GinghamError(
                f"{self.name}: every value is above {self.threshold:g}; increase threshold, or set "
                "reader.method to transactions if each line of the file lists item numbers"
            )
        if not matrix.is_sparse:
            return matrix.replace(values=binary)
        values = matrix.values.astype(np.float32)
        values.data = binary
        values.eliminate_zeros()
        return matrix.replace(values=values)
