"""The removal of batch and covariate effects from each fold, between preprocessing and ranking."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.folds.adjustment import Adjustment
from gingham.folds.batch import Folds
from gingham.folds.design import Design
from gingham.selection.adjustment.effects import Effects, TrainingDesign, estimate_effects

_MAX_MARKERS = 20


@dataclass(frozen=True)
class Adjuster:
    """The batches and covariates of all samples, whose effects are fitted to each training set.

    It stores no labels: those of the training rows come from `Folds`.

    Attributes
    ----------
    batches : IntArray of shape (sample_count,)
    covariates : FloatArray of shape (sample_count, covariate_count)
        Centered, with 0 for a missing value.
    covariate_means : FloatArray of shape (covariate_count,)
        The means that were subtracted. The fitted model does not depend on this origin.
    block_size : float
        The mean size of a sample's permutation block.
    """

    batches: IntArray
    covariates: FloatArray
    covariate_means: FloatArray
    block_size: float

    @classmethod
    def from_design(cls, design: Design) -> Adjuster:
        """Create the adjuster for the batches and covariates of `design`."""
        block_size = float(np.bincount(design.blocks)[design.blocks].mean())
        return cls(design.batches, design.centered_covariates, design.covariate_means, block_size)

    def estimate_fold_bytes(self, feature_count: int, class_count: int) -> int:
        """Estimate the working memory of one fold, including its copy of the matrix."""
        batch_count, predictor_count = (
            self.batches.max() + 1,
            len(self.covariate_means) + class_count,
        )
        row_count = 3 * len(self.batches) + 2 * predictor_count * (predictor_count + batch_count)
        return int(8 * row_count * feature_count)

    def adjust_folds(self, folds: Folds, is_test: BoolArray) -> Folds:
        """Fit the effects to each fold's training rows, and remove them from its samples.

        Parameters
        ----------
        folds : Folds
            The preprocessed training sets.
        is_test : BoolArray of shape (fold_count, sample_count)
            The held-out rows, on the host. Those of a batch without training rows are adjusted
            together, as new samples from an unseen batch are.

        Returns
        -------
        Folds
            The same training sets, each over its own adjusted copy of the matrix.
        """
        backend, fit = folds.backend, _Fit(self, folds, uses_labels=True)
        adjusted = fit.compute_adjusted_values()
        is_unseen = is_test & (fit.batch_sizes[:, self.batches] == 0)
        for fold_index in np.flatnonzero(is_unseen.any(axis=1)).tolist():
            rows = np.flatnonzero(is_unseen[fold_index])
            device_rows = backend.to_device(rows)
            values = backend.to_host(fit.values[fold_index % len(fit.values)][device_rows])
            adjustment = fit.create_adjustment(fold_index, adjusted)
            covariates = self.covariates[rows] + self.covariate_means
            adjusted[fold_index, device_rows] = backend.to_device(
                adjustment.apply(values, self.batches[rows], covariates)
            )
        return fit.create_folds(adjusted)

    def adjust_final_fold(self, fold: Folds) -> tuple[Folds, Adjustment]:
        """Adjust a single fold that trains on all samples.

        Parameters
        ----------
        fold : Folds

        Returns
        -------
        adjusted_fold : Folds
            The fold over the adjusted values, with `label_free` set.
        adjustment : Adjustment
            The stage that follows the preprocessing of `fold`.
        """
        fit, label_free_fit = (_Fit(self, fold, uses_labels) for uses_labels in (True, False))
        adjusted = fit.compute_adjusted_values()
        label_free = label_free_fit.create_folds(label_free_fit.compute_adjusted_values())
        adjusted_fold = replace(fit.create_folds(adjusted), label_free=label_free)
        return adjusted_fold, fit.create_adjustment(0, adjusted)


class _Fit:
    """The effects of a batch of folds, with the arrays that they were estimated from."""

    def __init__(self, adjuster: Adjuster, folds: Folds, uses_labels: bool) -> None:
        backend, xp, samples = folds.backend, folds.xp, folds.samples
        self._adjuster, self._folds = adjuster, folds
        self._has_missing = samples.has_missing and folds.fill is None
        self.values = samples.values[None]
        if folds.factor is not None or (samples.has_missing and folds.fill is not None):
            self.values = folds.gather_all_values()
        class_weights = folds.compute_class_multiplicities()
        batch_indicator = np.eye(adjuster.batches.max() + 1)[:, adjuster.batches]
        self.batch_sizes = backend.to_host(class_weights.sum(axis=1)) @ batch_indicator.T
        self._design = TrainingDesign(
            class_weights if uses_labels else class_weights.sum(axis=1, keepdims=True),
            backend.to_device(batch_indicator),
            xp.ascontiguousarray(backend.to_device(adjuster.covariates).T),
            adjuster.block_size,
        )
        self._effects = estimate_effects(
            self.values, self._has_missing, folds.usable_mask, self._design, backend
        )

    def compute_adjusted_values(self) -> FloatArray:
        """Apply `Adjustment.apply`'s formula: (fold_count, sample_count, feature_count)."""
        xp, effects, design = self._folds.xp, self._effects, self._design
        center, regressors = effects.center[:, None], [design.batch_indicator, design.covariates]
        coefficients = xp.concatenate([center + effects.shifts, effects.slopes], axis=1)
        adjusted = xp.concatenate(regressors).T @ coefficients
        xp.subtract(self.values, adjusted, out=adjusted)
        if len(design.batch_indicator) > 1:
            adjusted *= design.batch_indicator.T @ effects.factors
        adjusted += center
        return adjusted

    def create_folds(self, adjusted: FloatArray) -> Folds:
        """Return the folds over `adjusted`, without the features that have no residual."""
        return self._folds.replace_fold_values(adjusted, self._has_missing).filter_features(
            self._effects.keep_mask
        )

    def create_adjustment(self, fold_index: int, adjusted: FloatArray) -> Adjustment:
        """Return one fold's effects on the host. `adjusted` supplies its training values."""
        folds, backend = self._folds, self._folds.backend
        effects = Effects(*(backend.to_host(array[fold_index]) for array in self._effects))
        markers = np.argsort(-effects.evidence, kind="stable")[:_MAX_MARKERS]
        values = adjusted[fold_index][:, backend.to_device(markers)][folds.row_indices[fold_index]]
        class_means = (effects.center + effects.class_effects)[:, markers]
        residuals = backend.to_host(values) - class_means[backend.to_host(folds.labels[fold_index])]
        residuals = np.nan_to_num(residuals / effects.residual_sd[markers])
        return Adjustment(
            effects.center,
            self.batch_sizes[fold_index],
            effects.shifts,
            effects.factors,
            self._adjuster.covariate_means,
            effects.slopes,
            effects.class_effects,
            effects.residual_sd,
            markers,
            residuals.T @ residuals / len(residuals),
        )
