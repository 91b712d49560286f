"""A batch of equally sized training sets, which selectors and preprocessing steps operate on."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gingham.backends import Array, ArrayNamespace, Backend, BoolArray, FloatArray, IntArray
from gingham.backends.primitives.supervised import ClassMoments
from gingham.data.matrix import Matrix
from gingham.folds.design import encode_labels
from gingham.folds.moments import Moments
from gingham.folds.samples import Samples


class ColumnMap(NamedTuple):
    """The imputation and affine scaling of each feature in one fold, on the host.

    Attributes
    ----------
    fill : FloatArray of shape (feature_count,)
        The replacement of a missing value, or NaN to leave it missing.
    center : FloatArray of shape (feature_count,)
        The offset to subtract.
    factor : FloatArray of shape (feature_count,)
        The multiplier. NaN marks a dropped feature.
    """

    fill: FloatArray
    center: FloatArray
    factor: FloatArray

    def apply(self, values: FloatArray) -> FloatArray:
        """Impute, center and scale a host array of shape (sample_count, feature_count)."""
        result = np.where(np.isnan(values), self.fill, values)
        result -= self.center
        result *= self.factor
        return result


@dataclass(frozen=True)
class Folds:
    """A batch of training sets of equal size, drawn from the rows of one matrix.

    Preprocessing is lazy: a `FeatureStep` leaves the matrix unchanged and sets `fill`, `center`,
    `factor` or `keep_mask`. A preprocessed value is `(value - center) * factor`, where a missing
    value is first replaced by `fill`. All arrays are on the device. `len(folds)` is `fold_count`,
    and indexing selects folds.

    Attributes
    ----------
    samples : Samples
        The matrix that all folds share, which includes the held-out samples.
    row_indices : IntArray of shape (fold_count, row_count)
        The training rows of each fold.
    labels : IntArray of shape (fold_count, row_count)
        The class index of each training row, starting from 0.
    class_count : int
        The number of classes.
    class_moments : ClassMoments
        The per-class moments of the observed training values, before preprocessing.
    fill, center, factor : FloatArray of shape (fold_count, feature_count) or None
        The preprocessing parameters, or None if no step has set them.
    keep_mask : BoolArray of shape (fold_count, feature_count) or None
        The features that passed every filter, or None if there was no filter.
    feature_limit : int or None
        The maximum number of features that an earlier selector retained, if there was one.
    label_free : Folds or None
        For the adjusted fold of all samples, the same fold adjusted without its labels. Only
        there are the labels exchangeable, so a test that permutes them must use it.
    """

    samples: Samples
    row_indices: IntArray
    labels: IntArray
    class_count: int
    class_moments: ClassMoments
    fill: FloatArray | None = None
    center: FloatArray | None = None
    factor: FloatArray | None = None
    keep_mask: BoolArray | None = None
    feature_limit: int | None = None
    label_free: Folds | None = None

    @classmethod
    def from_samples(
        cls, samples: Samples, row_indices: IntArray, labels: IntArray, class_count: int
    ) -> Folds:
        """Create folds without preprocessing, and compute their class moments.

        Parameters
        ----------
        samples : Samples
            The matrix to draw the rows from.
        row_indices, labels : IntArray of shape (fold_count, row_count)
            The training rows of each fold and their class indices, on the device.
        class_count : int
            The number of classes.

        Returns
        -------
        Folds
            One fold per row of `row_indices`.
        """
        xp = samples.backend.xp
        rows_by_class = xp.take_along_axis(
            row_indices, xp.argsort(labels, axis=1, kind="stable"), axis=1
        )
        class_end_offsets = (labels[:, :, None] <= xp.arange(class_count)).sum(axis=1)
        class_moments = samples.backend.supervised.compute_class_moments(
            samples.values, rows_by_class, class_end_offsets, samples.has_missing
        )
        return cls(samples, row_indices, labels, class_count, class_moments)

    @classmethod
    def from_matrix(cls, matrix: Matrix, labels: IntArray, backend: Backend) -> Folds:
        """Create a single fold whose training set is all rows of a matrix.

        Parameters
        ----------
        matrix : Matrix of shape (sample_count, feature_count)
            The samples, optionally with the row annotation "groups".
        labels : IntArray of shape (sample_count,)
            The class index of each sample, on the host.
        backend : Backend
            The backend whose device stores the fold.

        Returns
        -------
        Folds
            A batch of one fold, without preprocessing.
        """
        row_indices = np.arange(len(labels))
        units = encode_labels(matrix.row_annotations.get("groups", row_indices))
        samples = Samples(backend, matrix, units)
        to_device, class_count = backend.to_device, int(labels.max()) + 1
        return cls.from_samples(
            samples, to_device(row_indices[None]), to_device(labels[None]), class_count
        )

    def __len__(self) -> int:
        return len(self.row_indices)

    def __getitem__(self, index: slice | IntArray) -> Folds:
        """Select folds by a slice or by a device array of indices."""

        def select_folds(array: Array) -> Array:
            return None if array is None else array[index]

        samples, row_indices = self.samples, self.row_indices[index]
        if samples.copy_count > 1 and len(row_indices) == 1:  # Drop the other folds' copies.
            start = int(row_indices[0, 0]) // samples.sample_count * samples.sample_count
            values, row_indices = (
                samples.values[start:][: samples.sample_count],
                row_indices - start,
            )
            samples = samples.stack_copies(values[None], samples.has_missing)
        return replace(
            self,
            samples=samples,
            row_indices=row_indices,
            labels=self.labels[index],
            class_moments=ClassMoments(*map(select_folds, self.class_moments)),
            fill=select_folds(self.fill),
            center=select_folds(self.center),
            factor=select_folds(self.factor),
            keep_mask=select_folds(self.keep_mask),
        )

    @property
    def backend(self) -> Backend:
        """The backend whose device stores the arrays."""
        return self.samples.backend

    @property
    def xp(self) -> ArrayNamespace:
        """The array module of the backend."""
        return self.backend.xp

    @property
    def row_count(self) -> int:
        """The number of training rows in each fold."""
        return int(self.row_indices.shape[1])

    @property
    def feature_count(self) -> int:
        """The number of features, including unusable ones."""
        return len(self.samples.feature_names)

    @property
    def max_usable_count(self) -> int:
        """An upper bound on a fold's usable features that is independent of the batching."""
        return self.feature_limit or self.feature_count

    @property
    def is_preprocessed(self) -> bool:
        """Whether any imputation, scaling or filter has been set."""
        return any(array is not None for array in (self.fill, self.factor, self.keep_mask))

    @cached_property
    def class_indicator(self) -> FloatArray:
        """The one-hot labels, as float32 of shape (fold_count, row_count, class_count)."""
        return (self.labels[:, :, None] == self.xp.arange(self.class_count)).astype("f")

    @cached_property
    def moments(self) -> Moments:
        """The class means and sums of squares of the training values, after imputation."""
        scale_factor = 1.0 if self.factor is None else self.factor
        if not self.samples.has_missing:
            return Moments(self.xp, *self.class_moments, scale_factor)
        counts = self.class_indicator.sum(axis=1, dtype=float)[:, :, None]
        return Moments.from_observed(self.xp, self.class_moments, counts, self.fill, scale_factor)

    @cached_property
    def usable_mask(self) -> BoolArray:
        """The nonconstant, unfiltered features, as a mask of shape (fold_count, feature_count)."""
        return (
            self.moments.is_nonconstant
            if self.keep_mask is None
            else self.moments.is_nonconstant & self.keep_mask
        )

    @property
    def observed_counts(self) -> FloatArray:
        """The counts of observed or imputed values, of shape (fold_count, feature_count)."""
        counts = (
            self.class_moments.counts.sum(axis=1) if self.fill is None else self.moments.total_count
        )
        return self.xp.broadcast_to(counts, (len(self), self.feature_count))

    def compute_mean_and_sd(self) -> tuple[FloatArray, FloatArray]:
        """Compute the mean and standard deviation of the preprocessed training values.

        Returns
        -------
        mean : FloatArray of shape (fold_count, feature_count)
            The mean of the non-missing values.
        sd : FloatArray of shape (fold_count, feature_count)
            Their standard deviation with `ddof=0`, or 0 for an unusable feature.
        """
        center, factor = self._get_center_and_factor()
        sd = self.xp.sqrt(self.moments.ss_total / self.xp.maximum(self.observed_counts, 1))
        return (self.moments.grand_mean - center) * factor, self.xp.where(
            self.usable_mask, sd * factor, 0
        )

    def compute_class_multiplicities(self) -> FloatArray:
        """Count how often each row of `samples` is a training row of each class.

        Returns
        -------
        FloatArray of shape (fold_count, class_count, sample_count)
        """
        xp, shape = self.xp, (len(self), self.class_count, len(self.samples.units))
        offsets = (xp.arange(len(self))[:, None] * self.class_count + self.labels) * shape[2]
        counts = xp.bincount((offsets + self.row_indices).ravel(), minlength=math.prod(shape))
        return counts.reshape(shape).astype("d")

    def locate_samples(self, sample_indices: IntArray) -> IntArray:
        """Convert sample indices to rows of `samples`, which may have a copy for each fold.

        Parameters
        ----------
        sample_indices : IntArray of shape (fold_count, selected_count)
            Indices into the samples of the input, on the device.

        Returns
        -------
        IntArray of shape (fold_count, selected_count)
        """
        if self.samples.copy_count == 1:
            return sample_indices
        first_rows = self.row_indices[:, :1]
        return sample_indices + (first_rows - first_rows % self.samples.sample_count)

    def impute_missing(self, fill: FloatArray) -> Folds:
        """Add the imputation of missing values, unless an earlier step imputed them.

        Parameters
        ----------
        fill : FloatArray of shape (fold_count, feature_count)
            The replacement values, on the preprocessed scale. NaN selects the training mean.

        Returns
        -------
        Folds
            A copy with `fill` set, or `self` if it was already set.
        """
        if self.fill is not None:
            return self
        center, factor = self._get_center_and_factor()
        raw_fill = self.xp.where(
            self.xp.isnan(fill), self.moments.grand_mean, fill / factor + center
        )
        return replace(self, fill=raw_fill)

    def scale_features(self, offset: FloatArray, scale: FloatArray) -> Folds:
        """Add the transformation `(value - offset) / scale` after the existing preprocessing.

        Parameters
        ----------
        offset, scale : FloatArray of shape (fold_count, feature_count)
            The parameters, on the preprocessed scale. A `scale` that is not positive counts as 1.

        Returns
        -------
        Folds
            A copy with updated `center` and `factor`.
        """
        center, factor = self._get_center_and_factor()
        scale = self.xp.where(scale > 0, scale, 1)
        return replace(self, center=center + offset / factor, factor=factor / scale)

    def filter_features(self, keep_mask: BoolArray) -> Folds:
        """Add a feature filter.

        Parameters
        ----------
        keep_mask : BoolArray of shape (fold_count, feature_count)
            The features to retain. Those that an earlier filter dropped stay dropped.

        Returns
        -------
        Folds
            A copy with an updated `keep_mask`.
        """
        return replace(
            self, keep_mask=keep_mask if self.keep_mask is None else keep_mask & self.keep_mask
        )

    def restrict_to_panels(self, panels: Sequence[IntArray], max_size: int) -> Folds:
        """Drop all features outside each fold's panel.

        Parameters
        ----------
        panels : sequence of IntArray
            The feature indices to retain in each fold, on the host.
        max_size : int
            An upper bound on the length of a panel, which sets `feature_limit`.

        Returns
        -------
        Folds
            A copy with updated `keep_mask` and `feature_limit`.
        """
        keep_mask = np.zeros((len(self), self.feature_count), bool)
        for fold_mask, panel in zip(keep_mask, panels, strict=True):
            fold_mask[panel] = True
        restricted = self.filter_features(self.backend.to_device(keep_mask))
        restricted = replace(restricted, feature_limit=min(max_size, self.max_usable_count))
        vars(restricted)["moments"] = self.moments  # Unchanged by filters, and costly to compute.
        return restricted

    def gather_training_values(self, features: IntArray) -> FloatArray:
        """Gather the preprocessed training values of selected features.

        Parameters
        ----------
        features : IntArray of shape (fold_count, selected_count)
            The feature indices for each fold.

        Returns
        -------
        FloatArray of shape (fold_count, row_count, selected_count)
            The float64 values, with NaN for missing values that were not imputed.
        """
        return self._gather_values(
            self.row_indices, features, self._build_maps(features), np.float64
        )

    def gather_all_values(self) -> FloatArray:
        """Gather each fold's preprocessed values of all samples and all features.

        Returns
        -------
        FloatArray of shape (fold_count, sample_count, feature_count)
            The float64 values, with NaN for missing values that were not imputed.
        """
        rows, features = (
            self.xp.tile(self.xp.arange(count), (len(self), 1))
            for count in (self.samples.sample_count, self.feature_count)
        )
        maps = self._build_maps(features)
        return self._gather_values(self.locate_samples(rows), features, maps, np.float64)

    def standardized(
        self, features: IntArray, row_indices: IntArray | None = None, dtype: type = np.float32
    ) -> FloatArray:
        """Gather z-scores of selected features, using each fold's training mean and SD.

        Parameters
        ----------
        features : IntArray of shape (fold_count, selected_count)
            The feature indices for each fold.
        row_indices : IntArray of shape (fold_count, row_count), optional
            The rows to gather, such as the held-out rows. By default, the training rows.
        dtype : type, default=numpy.float32
            The dtype of the result.

        Returns
        -------
        FloatArray of shape (fold_count, row_count, selected_count)
            The z-scores. Unusable features are 0, as are missing values that no step imputed.
        """
        row_indices = self.row_indices if row_indices is None else row_indices
        return self._gather_values(row_indices, features, self._build_z_score_maps(features), dtype)

    def gather_mapped_values(self, features: IntArray, column_map: ColumnMap) -> FloatArray:
        """Gather selected features of all samples, transformed by the column map of one fold.

        Parameters
        ----------
        features : IntArray of shape (selected_count,)
            The feature indices, on the host.
        column_map : ColumnMap
            The transformation of those features.

        Returns
        -------
        FloatArray of shape (sample_count, selected_count)
            The float64 values, on the device.
        """
        all_rows, to_device = self.xp.arange(len(self.samples.values))[None], self.backend.to_device
        return self._gather_values(
            all_rows, to_device(features[None]), to_device(np.array([column_map])), float
        )[0]

    def build_column_map(self, standardized_features: IntArray | None = None) -> ColumnMap:
        """Return the first fold's preprocessing, or its standardization of selected features.

        Parameters
        ----------
        standardized_features : IntArray of shape (1, selected_count), optional
            The features whose z-score transformation to return. By default, the result is the
            preprocessing of all features.

        Returns
        -------
        ColumnMap
            The transformation, on the host.
        """
        if standardized_features is not None:
            return ColumnMap(
                *self.backend.to_host(self._build_z_score_maps(standardized_features))[0]
            )
        maps = self._build_maps(self.xp.arange(self.feature_count)[None])[0]
        if self.keep_mask is not None:
            maps[2] = self.xp.where(self.keep_mask[0], maps[2], self.xp.nan)
        return ColumnMap(*self.backend.to_host(maps))

    def replace_values(self, values: FloatArray, feature_names: list[str] | None = None) -> Folds:
        """Create folds with the same rows and labels over another matrix, without preprocessing.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, new_feature_count)
            The new values of all samples, on the host.
        feature_names : list of str, optional
            The names of the new features. By default, the current names.

        Returns
        -------
        Folds
            The new folds, with recomputed class moments.
        """
        return Folds.from_samples(
            self.samples.replace_values(values, feature_names),
            self.row_indices,
            self.labels,
            self.class_count,
        )

    def replace_fold_values(self, values: FloatArray, has_missing: bool) -> Folds:
        """Create folds with the same training sets, each over values of its own.

        Parameters
        ----------
        values : FloatArray of shape (fold_count, sample_count, feature_count)
            The new values, on the device.
        has_missing : bool
            Whether `values` may contain NaN.

        Returns
        -------
        Folds
            The new folds, without preprocessing. They remain one batch over the stacked values.
        """
        sample_count = self.samples.sample_count
        offsets = self.xp.arange(len(self))[:, None] * sample_count
        return Folds.from_samples(
            self.samples.stack_copies(values, has_missing),
            self.row_indices % sample_count + offsets,
            self.labels,
            self.class_count,
        )

    def take_per_fold(self, values: Array, indices: IntArray) -> Array:
        """Index each fold's row of an array with that fold's indices.

        Parameters
        ----------
        values : Array of shape (fold_count, feature_count, ...)
            The array to index.
        indices : IntArray of shape (fold_count, selected_count)
            Indices into the second axis of `values`.

        Returns
        -------
        Array of shape (fold_count, selected_count, ...)
            The selected entries: `values[i, indices[i]]` for each fold `i`.
        """
        return values[self.xp.arange(len(indices))[:, None], indices]

    def _get_center_and_factor(self) -> tuple[FloatArray | float, FloatArray | float]:
        return (0.0, 1.0) if self.factor is None else (self.center, self.factor)

    def _build_maps(self, features: IntArray) -> FloatArray:
        """Stack the fill, center and factor of `features` as (fold_count, 3, selected_count)."""
        parameters = zip((self.fill, self.center, self.factor), (np.nan, 0.0, 1.0), strict=True)
        arrays = [
            self.xp.full(features.shape, default)
            if array is None
            else self.take_per_fold(array, features)
            for array, default in parameters
        ]
        return self.xp.stack(arrays, axis=1)

    def _build_z_score_maps(self, features: IntArray) -> FloatArray:
        """Stack the parameters that standardize `features`, in the layout of `_build_maps`."""
        xp, mean = self.xp, self.take_per_fold(self.moments.grand_mean, features)
        ss_total = xp.where(
            self.take_per_fold(self.usable_mask, features),
            self.take_per_fold(self.moments.ss_total, features),
            xp.inf,
        )
        fill = mean if self.fill is None else self.take_per_fold(self.fill, features)
        return xp.stack([fill, mean, self.row_count**0.5 / xp.sqrt(ss_total)], axis=1)

    def _gather_values(
        self, row_indices: IntArray, features: IntArray, maps: FloatArray, dtype: type
    ) -> FloatArray:
        return self.backend.supervised.gather_values(
            self.samples.values, row_indices, features, maps, dtype
        )
