"""Steps that impute, scale or filter each column using statistics of the training rows."""

from typing import Literal, Self

from pydantic import Field

from gingham import Matrix
from gingham.interfaces import FeatureStep
from gingham.plugins.preparation.defaults import detect_protein_intensities
from gingham.selection import Folds


class _FeatureStepBase(FeatureStep):
    accepts_missing = runs_on_gpu = thread_safe = True


class Impute(_FeatureStepBase):
    """Imputation of missing values from each feature's training rows."""

    name = "impute"
    summary = "Impute each column's missing values from its observed values."

    using: Literal["median", "mean", "minimum", "half-minimum"] = Field(
        "median",
        description="The statistic to impute. Use minimum or half-minimum for values that are "
        "missing because they are below the detection limit.",
    )

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        # Protein intensities are mostly missing because they are low. Biclustering uses the median
        # instead, so that imputed values do not form biclusters.
        step = cls(using="minimum" if search_kind == "selector" else "median")
        reason = detect_protein_intensities(matrix, search_kind)
        return (step, reason) if reason else None

    def adjust(self, folds: Folds) -> Folds:
        """Compute the fill value of each column from each fold's training rows."""
        if self.using == "mean":
            return folds.impute_missing(folds.compute_mean_and_sd()[0])
        xp, feature_indices = folds.xp, folds.xp.arange(folds.feature_count)
        # Only the final fit needs all features, because new samples can miss any of them.
        if folds.row_count < len(folds.samples.units):
            feature_indices = folds.samples.incomplete_feature_indices
        values = folds.gather_training_values(xp.tile(feature_indices, (len(folds), 1)))
        values[xp.isnan(values)] = xp.inf
        if self.using == "median":
            max_rank = xp.maximum(folds.observed_counts[:, feature_indices].astype("q") - 1, 0)[
                :, None
            ]
            middle_ranks = xp.concatenate([max_rank // 2, (max_rank + 1) // 2], axis=1)
            statistics = xp.take_along_axis(xp.sort(values, axis=1), middle_ranks, axis=1).mean(
                axis=1
            )
        else:
            statistics = values.min(axis=1) / (2 if self.using == "half-minimum" else 1)
        fill_values = xp.full((len(folds), folds.feature_count), xp.nan)
        fill_values[:, feature_indices] = xp.where(statistics < xp.inf, statistics, xp.nan)
        return folds.impute_missing(fill_values)


class Scale(_FeatureStepBase):
    """Centering and scaling of each feature by its training rows."""

    name = "scale"
    summary = "Center each column, and divide it by its standard deviation."

    by: Literal["sd", "pareto"] = Field(
        "sd", description="The divisor: the standard deviation (sd) or its square root (pareto)."
    )

    def adjust(self, folds: Folds) -> Folds:
        mean, sd = folds.compute_mean_and_sd()
        return folds.scale_features(mean, sd if self.by == "sd" else folds.xp.sqrt(sd))


class VarianceFilter(_FeatureStepBase):
    """A filter that drops the features of lowest variance."""

    name = "variance-filter"
    summary = "Keep the columns with the highest variance."

    keep: float = Field(
        0.5,
        gt=0,
        le=1,
        description="Fraction of the nonconstant columns to keep. Ties at the cutoff are kept.",
    )

    def adjust(self, folds: Folds) -> Folds:
        xp, sd = folds.xp, folds.compute_mean_and_sd()[1]
        keep_count = xp.maximum(
            xp.ceil(self.keep * folds.usable_mask.sum(axis=1) - 1e-9), 1
        ).astype("q")
        min_sd = folds.take_per_fold(xp.sort(sd, axis=1), folds.feature_count - keep_count[:, None])
        return folds.filter_features(sd >= min_sd * (1 - 1e-9))


class MissingFilter(_FeatureStepBase):
    """A filter that drops features with too many missing values."""

    name = "missing-filter"
    summary = "Drop the columns that have too many missing values."
    reads_values = False

    most_missing: float = Field(
        0.5, ge=0, lt=1, description="Maximum fraction of missing values in a column."
    )

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        reason = detect_protein_intensities(matrix, search_kind)
        return (cls(), reason) if reason else None

    def adjust(self, folds: Folds) -> Folds:
        return folds.filter_features(
            folds.row_count - folds.observed_counts <= self.most_missing * folds.row_count + 1e-9
        )
