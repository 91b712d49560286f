"""The three ISA variants, which differ only in their summary statistic and their weights."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from gingham.backends import (
    Array,
    ArrayNamespace,
    Backend,
    ColumnReducer,
    FloatArray,
    SparseArray,
    Weighting,
)
from gingham.biclusters import quantile
from gingham.data import compute_row_mean_std
from gingham.plugins.biclusterers.isa.base import IsaBase
from gingham.plugins.biclusterers.isa.runs import Direction

_MAX_MAGNITUDE = 1e15  # Its square fits in float32.

FREITAS_2011 = (
    "Freitas A, Afreixo V, Pinheiro M, Oliveira JL, Moura G, Santos M (2011). Improving the "
    "performance of the iterative signature algorithm for the identification of relevant patterns. "
    "Statistical Analysis and Data Mining 4:71-83. doi:10.1002/sam.10104"
)


class _MeanIsaBase(IsaBase):
    """The base class of the variants whose statistic is a weighted mean of z-scores."""

    accepts_sparse = True

    def create_reducers(
        self, values: Array, backend: Backend
    ) -> tuple[ColumnReducer, ColumnReducer]:
        """Create weighted sums of z-scores, for a dense stack or a 2-D CSR array."""
        if values.ndim == 2:
            transposed = values.T.tocsr()
            return (
                _create_sparse_reducer(values, transposed, backend),
                _create_sparse_reducer(transposed, values, backend),
            )
        return (
            backend.create_sum_reducer(backend.compute_z_scores(values, axis=1)),
            backend.create_sum_reducer(backend.compute_z_scores(values, axis=2).swapaxes(1, 2)),
        )


def _create_sparse_reducer(
    values: SparseArray, transposed: SparseArray, backend: Backend
) -> ColumnReducer:
    """Standardize implicitly, using sum(w * z) = (sum(w * x) - mean * sum(w)) / SD."""
    assert backend.sparse is not None
    means, sds = compute_row_mean_std(transposed)
    return backend.sparse.create_sum_reducer(values, means, 1 / np.where(sds > 0, sds, np.inf))


class Isa(_MeanIsaBase):
    """The iterative signature algorithm (ISA) of Bergmann et al. (2003)."""

    name = "isa"
    summary = "The iterative signature algorithm: means of z-scores, with signed weights."
    citation = (
        "Bergmann S, Ihmels J, Barkai N (2003). Iterative signature algorithm for the analysis of "
        "large-scale gene expression data. Physical Review E 67:031902."
    )
    weighting = Weighting.SIGNED

    # The paper's Xmodule-Ygreater: a low block is a high block with negative column weights.
    row_direction: Direction = Field(
        "high", description=IsaBase.model_fields["row_direction"].description
    )
    column_direction: Direction = Field(
        "both", description="The same as row_direction, for columns."
    )


class IsaAbs(_MeanIsaBase):
    """The ISA variant of Freitas et al. (2011) that uses absolute weights."""

    name = "isa-abs"
    summary = "ISA with absolute weights, so that a bicluster is all high or all low."
    citation = FREITAS_2011
    weighting = Weighting.ABSOLUTE


class IsaMedian(IsaBase):
    """The ISA variant of Freitas et al. (2011) that uses unweighted medians."""

    name = "isa-median"
    summary = "ISA on medians with equal weights, which is robust to outliers."
    citation = FREITAS_2011
    weighting = Weighting.UNIT
    sigma = math.sqrt(math.pi / 2)

    center: Literal["rows", "none"] = Field(
        "rows", description="With rows, subtract the row medians first. The paper uses none."
    )

    def create_reducers(
        self, values: FloatArray, backend: Backend
    ) -> tuple[ColumnReducer, ColumnReducer]:
        """Create median reducers over the rescaled and optionally row-centered values."""
        xp = backend.xp
        values = _rescale_to_float32(xp, values)
        if self.center == "rows":
            values -= quantile(xp, values, 2, 0.5)
        if self.spread == "gaussian":  # `Stage` assumes that the values have an SD of 1.
            values /= xp.nanstd(values, axis=(1, 2), dtype=xp.float64, ddof=1, keepdims=True)
        return backend.create_median_reducer(values), backend.create_median_reducer(
            values.swapaxes(1, 2)
        )


def _rescale_to_float32(xp: ArrayNamespace, stack: FloatArray) -> FloatArray:
    """Shift and scale every matrix of `stack` by robust estimates, and convert it to float32.

    A common origin and scale do not change which rows and columns are selected. Medians preserve
    the precision of typical values, regardless of units and outliers.
    """
    flattened = stack.reshape(len(stack), 1, -1)
    sample = flattened[:, :, :: flattened.shape[2] // 4096 | 1]
    origin = xp.nan_to_num(quantile(xp, sample, 2, 0.5))
    deviations = abs(sample - origin)
    median_deviation = quantile(xp, xp.where(deviations > 0, deviations, xp.nan), 2, 0.5).astype(
        xp.float64
    )
    scale = xp.where(median_deviation > 0, median_deviation, 1)
    scaled = xp.subtract(stack, origin, out=xp.empty(stack.shape, xp.float32))
    limit = xp.minimum(_MAX_MAGNITUDE * scale, 1e38).astype(xp.float32)
    xp.clip(scaled, -limit, limit, out=scaled)
    scaled /= scale
    return scaled
