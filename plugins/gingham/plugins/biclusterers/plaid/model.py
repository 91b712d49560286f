"""The plaid model: a background plus layers, each mean + row effect + column effect on a block."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gingham.backends import FloatArray
from gingham.biclusters import quantile

_IMPUTATION_ROUNDS = 5
_OUTLIER_FACTOR = 5  # times the 99th percentile of the absolute deviations from the row medians


def compute_row_means(values: FloatArray) -> FloatArray:
    """Compute row means as a matrix product, which is several times faster than `mean`.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)

    Returns
    -------
    FloatArray of shape (row_count,)
    """
    return values @ np.full(values.shape[1], 1 / values.shape[1], np.float32)


def _clip_outliers(values: FloatArray) -> FloatArray:
    """Clip extreme values, which would bias the least-squares effects of their row and column."""
    medians = quantile(np, values[:, :: values.shape[1] // 32 | 1], 1, 0.5)
    medians = np.where(np.isnan(medians), np.fmin.reduce(values, axis=1, keepdims=True), medians)
    sample = (values - medians).reshape(1, -1)[:, :: values.size // 20_000 | 1]
    limit = _OUTLIER_FACTOR * quantile(np, abs(sample), 1, 0.99).item()
    return values.clip(medians - limit, medians + limit) if limit > 0 else values


@dataclass
class Layer:
    """An additive model on a block, whose element (i, j) is `row_effects[i] + profile[j]`.

    Attributes
    ----------
    rows : IntArray of shape (layer_row_count,)
    columns : IntArray of shape (layer_column_count,)
    row_effects : FloatArray of shape (layer_row_count,)
        They sum to 0.
    profile : FloatArray of shape (layer_column_count,)
        The layer mean plus the column effects.
    """

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    row_effects: FloatArray
    profile: FloatArray

    @classmethod
    def from_block(
        cls, block_values: FloatArray, rows: NDArray[np.intp], columns: NDArray[np.intp]
    ) -> Self:
        """Fit a layer by least squares to `block_values`, of shape (len(rows), len(columns))."""
        profile = compute_row_means(block_values.T)
        return cls(rows, columns, compute_row_means(block_values) - profile.mean(), profile)

    @property
    def sum_of_squares(self) -> float:
        """The sum of the squared fitted values, which is the papers' importance of a layer."""
        row_sum_of_squares, column_sum_of_squares = (
            float(effects @ effects) for effects in (self.row_effects, self.profile)
        )
        return len(self.columns) * row_sum_of_squares + len(self.rows) * column_sum_of_squares


class PlaidModel:
    """The layers fitted so far, and their residuals.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        A missing value is imputed by its fitted value, so its residual is 0.

    Attributes
    ----------
    layers : list of Layer
    residuals : FloatArray of shape (row_count, column_count)
        In float32.
    unit : float
        The factor that converts residuals and effects to the units of `values`.
    """

    def __init__(self, values: FloatArray) -> None:
        values = _clip_outliers(values)
        centered = values - np.nanmean(values, axis=1, keepdims=True, dtype=float)
        self.unit = float(np.nanmax(abs(centered))) or 1.0
        self.residuals: FloatArray = np.divide(centered, self.unit, dtype=np.float32, order="C")
        self.layers: list[Layer] = []
        is_missing = np.isnan(self.residuals)
        self._is_observed = ~is_missing if is_missing.any() else None
        self.residuals[is_missing] = 0
        for _ in range(1 if self._is_observed is None else _IMPUTATION_ROUNDS):
            self._refit_background()

    def add_layer(self, layer: Layer) -> None:
        """Append `layer` and subtract it from the residuals."""
        self.layers.append(layer)
        self._subtract_layer(layer)

    def reselect_layer(
        self,
        index: int,
        search_layer: Callable[[FloatArray, NDArray[np.intp], NDArray[np.intp]], Layer | None],
    ) -> bool:
        """Search the residuals of the other layers again, starting from the layer at `index`.

        Parameters
        ----------
        index : int
        search_layer : callable
            Maps residuals, initial rows and initial columns to a layer. A result of None leaves
            the layer unchanged.

        Returns
        -------
        bool
            Whether the layer's rows or columns changed.
        """
        old_layer = self.layers[index]
        self._subtract_layer(
            Layer(old_layer.rows, old_layer.columns, -old_layer.row_effects, -old_layer.profile)
        )
        self.layers[index] = new_layer = (
            search_layer(self.residuals, old_layer.rows, old_layer.columns) or old_layer
        )
        self._subtract_layer(new_layer)
        return not (
            np.array_equal(old_layer.rows, new_layer.rows)
            and np.array_equal(old_layer.columns, new_layer.columns)
        )

    def backfit_layers(self, round_count: int) -> None:
        """Refit the background and then every layer to its partial residuals, repeatedly."""
        for _ in range(round_count):
            self._refit_background()
            for layer in self.layers:
                block_residuals = self.residuals.take(self._compute_flat_indices(layer))
                update = Layer.from_block(block_residuals, layer.rows, layer.columns)
                layer.row_effects += update.row_effects
                layer.profile += update.profile
                self._subtract_layer(update)

    def _refit_background(self) -> None:
        self.residuals -= compute_row_means(self.residuals)[:, None]
        self.residuals -= compute_row_means(self.residuals.T)
        if self._is_observed is not None:
            self.residuals *= self._is_observed

    def _compute_flat_indices(self, layer: Layer) -> NDArray[np.intp]:
        return layer.rows[:, None] * len(self.residuals.T) + layer.columns

    def _subtract_layer(self, layer: Layer) -> None:
        fitted_values = np.add.outer(layer.row_effects, layer.profile)
        flat_indices = self._compute_flat_indices(layer)
        if self._is_observed is not None:
            fitted_values *= self._is_observed.take(flat_indices)
        self.residuals.ravel()[flat_indices] -= fitted_values
