"""The background model of a dense matrix, which describes it in the absence of biclusters.

    value = row level + column level + interaction + row scale * column scale * noise

The fit starts from medians and is refined with clipped residuals (Huber's M-estimator), so that
neither outliers nor biclusters bias it much. The interaction covers a column gain that also scales
the row levels, and a row gain that also scales the column levels. A detection limit or dropout
makes a column's response to the row level nonlinear; for that case, the rows are stratified by
level.
"""

from typing import NamedTuple

from gingham.backends import ArrayNamespace, FloatArray, IntArray
from gingham.data.statistics import quantile

MAX_STRATA, _MIN_STRATUM_SIZE = 10, 40
_MAX_Z_SCORE = 3.0
_ITERATION_COUNT = 3
_SUBSAMPLE_SIZE = 64  # The number of values per row or column that suffice for an initial estimate.
_EPSILON = 1e-12  # Relative to the largest deviation; a smaller scale is rounding error.
_NORMAL_ABSOLUTE_Q75 = 1.15  # The 0.75 quantile of the absolute value of a standard normal.


class Background(NamedTuple):
    """The fitted background model of a stack of matrices, as `fit_background` returns it.

    `residuals`, `row_scales` and `column_levels` are float32 multiples of `unit`.

    Attributes
    ----------
    residuals : FloatArray of shape (matrix_count, row_count, column_count)
        The values minus the levels and the interaction, with NaN for missing values.
    row_scales : FloatArray of shape (matrix_count, row_count, 1)
        The standard deviation of each row's noise.
    column_scales : FloatArray of shape (matrix_count, 1, column_count)
        Each column's multiplier of the noise, which is about 1 on average.
    unit : FloatArray of shape (matrix_count, 1, 1)
        The factor that converts to the units of the data.
    strata : IntArray of shape (matrix_count, row_count)
        Labels that group rows of similar level. They are all 0 if the levels differ little.
    column_levels : FloatArray of shape (matrix_count, 1, column_count)
        The additive effect of each column.
    """

    residuals: FloatArray
    row_scales: FloatArray
    column_scales: FloatArray
    unit: FloatArray
    strata: IntArray
    column_levels: FloatArray

    def compute_clipped_z_scores(
        self, xp: ArrayNamespace, out: FloatArray | None = None
    ) -> FloatArray:
        """Divide the residuals by the row and column scales, and clip them to [-3, 3].

        Parameters
        ----------
        xp : ArrayNamespace
            The module of the arrays, `numpy` or `cupy`.
        out : FloatArray of shape (matrix_count, row_count, column_count), optional
            The output buffer, which may be `residuals`.

        Returns
        -------
        FloatArray of shape (matrix_count, row_count, column_count)
            The z-scores, with NaN for missing values.
        """
        z_scores = xp.multiply(self.residuals, 1 / self.row_scales, out=out)
        z_scores *= 1 / self.column_scales
        return xp.clip(z_scores, -_MAX_Z_SCORE, _MAX_Z_SCORE, out=z_scores)


def fit_background(xp: ArrayNamespace, stack: FloatArray) -> Background:
    """Fit a level and a scale to every row and column of each matrix, robustly.

    The model is `value = row level + column level + interaction + row scale * column scale *
    noise`. It is fitted with clipped residuals, so outliers and biclusters have little influence.

    Parameters
    ----------
    xp : ArrayNamespace
        The module of `stack`, `numpy` or `cupy`.
    stack : FloatArray of shape (matrix_count, row_count, column_count)
        The matrices, with NaN for missing values. Pass `values[None]` for a single matrix.

    Returns
    -------
    Background
        The residuals and the fitted parameters of each matrix.
    """
    fitter = _BackgroundFitter(xp, stack)
    for _ in range(_ITERATION_COUNT):
        fitter.refine_estimates()
    return fitter.background._replace(strata=fitter.assign_strata())


class _BackgroundFitter:
    """The state of the iterative fit.

    Sums along an axis are computed as products with a vector of ones, which is several times as
    fast as `sum`.
    """

    def __init__(self, xp: ArrayNamespace, stack: FloatArray) -> None:
        self.xp = xp
        matrix_count, row_count, column_count = stack.shape
        self.ones_column = xp.ones((column_count, 1), xp.float32)
        self.ones_row = xp.ones((1, row_count), xp.float32)
        self.is_missing = xp.isnan(stack)
        self.buffer = (~self.is_missing).astype(xp.float32)
        self.observed_per_row = xp.maximum(self.buffer @ self.ones_column, 1)
        self.observed_per_column = xp.maximum(self.ones_row @ self.buffer, 1)

        medians = self._estimate_quantile(stack, 2, 0.5)
        residuals = xp.subtract(stack, medians, out=xp.empty(stack.shape, xp.float32))
        # Reduce one axis at a time: a GPU is slow to reduce many elements to a few in one step.
        maxima = xp.fmax(residuals, 0, out=self.buffer).max(axis=1).max(axis=1)[:, None, None]
        minima = xp.fmin(residuals, 0, out=self.buffer).min(axis=1).min(axis=1)[:, None, None]
        unit = xp.where(maxima > minima, maxima - minima, 1)
        residuals /= unit
        self.row_levels = ((medians - medians.mean(axis=1, keepdims=True)) / unit).astype(
            xp.float32
        )
        self.column_levels = self._estimate_quantile(residuals, 1, 0.5)
        residuals -= self.column_levels
        # The slopes of each column on the row level and on the row scale.
        self.slopes = xp.zeros((matrix_count, 2, column_count), xp.float32)
        # From 0 to 1: the confidence that the row levels are true baselines.
        self.baseline_confidence = xp.zeros_like(unit)
        column_scales = xp.ones_like(self.column_levels)
        row_scales = self._estimate_row_scales(residuals)
        strata = xp.zeros((matrix_count, row_count), xp.int64)
        self.background = Background(
            residuals, row_scales, column_scales, unit, strata, self.column_levels
        )

    def refine_estimates(self) -> None:
        """Update all levels and scales once, from the same clipped residuals."""
        xp, (residuals, row_scales, column_scales, *_) = self.xp, self.background
        z_scores = self.background.compute_clipped_z_scores(xp, out=self.buffer)
        xp.copyto(z_scores, 0, where=self.is_missing)

        row_steps = z_scores @ self.ones_column / self.observed_per_row
        design, column_steps = self._regress_columns()
        responses = xp.maximum(1 + self.slopes[:, :1], 0.1)  # Of each column to the row level.
        row_steps *= row_scales / (responses / column_scales).mean(axis=2, keepdims=True)
        self.row_levels += row_steps

        z_scores *= z_scores
        row_variances = z_scores @ self.ones_column / self.observed_per_row
        column_variances = self.ones_row @ z_scores / self.observed_per_column
        column_variances /= xp.maximum(column_variances.mean(axis=2, keepdims=True), _EPSILON)

        row_factors = xp.concatenate([design, row_steps], axis=2)
        column_factors = xp.concatenate([column_steps, responses], axis=1)
        residuals -= xp.matmul(row_factors, column_factors, out=z_scores)
        self.background = self.background._replace(
            row_scales=xp.maximum(row_scales * xp.sqrt(row_variances), _EPSILON),
            column_scales=column_scales * xp.sqrt(xp.maximum(column_variances, 1e-2)),
        )

    def assign_strata(self) -> IntArray:
        """Bin the rows into equally sized strata by level, if the levels are true baselines."""
        xp, row_count = self.xp, self.row_levels.shape[1]
        ranks = xp.argsort(xp.argsort(self.row_levels[:, :, 0], axis=1, kind="stable"), axis=1)
        stratum_count = max(1, min(MAX_STRATA, row_count // _MIN_STRATUM_SIZE))
        return ranks * stratum_count // row_count * (self.baseline_confidence[:, 0] > 0)

    def _compute_baseline_range(self, level_slopes: FloatArray) -> FloatArray:
        """Return the interquartile range of the true baselines, relative to the median row scale.

        Most columns respond to a true baseline, but not to a row level that a bicluster has raised.
        The range of the row levels is therefore weighted by the median response.
        """
        xp = self.xp
        lower, upper = (quantile(xp, self.row_levels, 1, fraction) for fraction in (0.25, 0.75))
        response = xp.clip(1 + quantile(xp, level_slopes, 2, 0.5), 0, 1)
        return (upper - lower) * response**2 / quantile(xp, self.background.row_scales, 1, 0.5)

    def _estimate_quantile(self, stack: FloatArray, axis: int, fraction: float) -> FloatArray:
        """Return the quantile of a strided subsample along `axis`, or 0 where it is all missing."""
        stride = slice(None, None, max(1, stack.shape[axis] // _SUBSAMPLE_SIZE) | 1)
        subsample = stack[:, stride] if axis == 1 else stack[:, :, stride]
        return self.xp.nan_to_num(quantile(self.xp, subsample, axis, fraction))

    def _estimate_row_scales(self, residuals: FloatArray) -> FloatArray:
        """Return a robust initial scale per row, or the RMS for a row that is mostly one value."""
        xp = self.xp
        magnitudes = xp.abs(residuals, out=self.buffer)
        robust_scales = self._estimate_quantile(magnitudes, 2, 0.75) / _NORMAL_ABSOLUTE_Q75
        xp.copyto(magnitudes, 0, where=self.is_missing)
        magnitudes *= magnitudes
        rms = xp.sqrt(magnitudes @ self.ones_column / self.observed_per_row)
        return xp.maximum(xp.where(robust_scales > rms * 1e-4, robust_scales, rms), _EPSILON)

    def _regress_columns(self) -> tuple[FloatArray, FloatArray]:
        """Take a weighted least-squares step of each column on 1, the row level and the row scale.

        `buffer` must contain the clipped z-scores. Returns the design matrices, of shape
        (matrix_count, row_count, 3), and the steps, of shape (matrix_count, 3, column_count).
        """
        xp, (_, row_scales, column_scales, *_) = self.xp, self.background
        median_scale = self._estimate_quantile(row_scales, 1, 0.5)
        weights = xp.minimum(median_scale / row_scales, 10) ** 2
        covariates = xp.concatenate([self.row_levels, row_scales], axis=2) / median_scale
        covariates -= weights.swapaxes(1, 2) @ covariates / weights.sum(axis=1, keepdims=True)
        design = xp.concatenate([xp.ones_like(weights), covariates], axis=2)
        weighted_design = (design * weights).swapaxes(1, 2)
        gram = weighted_design.astype(xp.float64) @ design.astype(xp.float64)
        gram += (gram + 1) * 1e-6 * xp.eye(3)  # Regularize, because a covariate can be constant.
        moments = weighted_design * (row_scales / median_scale).swapaxes(1, 2) @ self.buffer
        moments *= design.shape[1] / self.observed_per_column
        moments -= moments.mean(axis=2, keepdims=True)  # The row steps account for the mean.
        moments *= column_scales
        steps = xp.linalg.solve(gram, moments.astype(xp.float64)).astype(xp.float32)
        self.column_levels += steps[:, :1] * median_scale

        # Unconstrained slopes would absorb a bicluster, whose rows are outliers in both level and
        # scale. So shrink the slopes to what the columns' unequal gains and levels can explain.
        gains = column_scales / column_scales.mean(axis=2, keepdims=True)
        predictors = xp.concatenate([gains, self.column_levels / median_scale], axis=1)
        slopes = self.slopes + steps[:, 1:]
        predictors -= predictors.mean(axis=2, keepdims=True)
        projections = (slopes * predictors).sum(axis=2, keepdims=True)
        shrinkage = 1.5 * projections / ((slopes**2).sum(axis=2, keepdims=True) + _EPSILON)
        # If the baselines differ more than a bicluster could cause, their slopes need no shrinkage.
        self.baseline_confidence = xp.clip(
            2 * self._compute_baseline_range(slopes[:, :1]) - 1.2, 0, 1
        )
        shrinkage[:, :1] = xp.maximum(shrinkage[:, :1], self.baseline_confidence)
        slopes *= xp.clip(shrinkage, 0, 1)
        steps[:, 1:], self.slopes = slopes - self.slopes, slopes
        return design * median_scale, steps
