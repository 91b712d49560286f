"""The experimental design: the class, group, batch and covariates of each sample."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gingham.backends import FloatArray
from gingham.data.matrix import Matrix

Codes = NDArray[np.intp]
"""A host array of categorical codes, which are consecutive integers from 0."""

ENCODED_COVARIATE_PREFIX = "encoded:"
"""The prefix of the row annotations with the numeric columns of `Design.covariates`."""


def encode_labels(values: Iterable[Hashable], order: Sequence[Hashable] = ()) -> Codes:
    """Encode categorical values as consecutive integers from 0.

    Parameters
    ----------
    values : iterable of length sample_count
        The values to encode.
    order : sequence, optional
        The values with the first codes. The rest are numbered in order of appearance.

    Returns
    -------
    IntArray of shape (sample_count,)
        The code of each value.
    """
    value_list = list(values)
    codes = {value: code for code, value in enumerate(dict.fromkeys([*order, *value_list]))}
    return np.fromiter(map(codes.__getitem__, value_list), np.intp, len(value_list))


@dataclass(frozen=True)
class Design:
    """The class, experimental unit and batch of each sample, as codes on the host.

    An experimental unit is a group of samples, or a single sample if there are no groups.

    Attributes
    ----------
    class_names : list of str
        The name of each class, in the order of the codes in `labels`.
    labels, units, batches : IntArray of shape (sample_count,)
        The codes of each sample. `batches` is all 0 if there are no batches.
    annotated_blocks : IntArray of shape (sample_count,) or None
        The codes of the row annotation "blocks", if it exists.
    covariates : FloatArray of shape (sample_count, covariate_count) or None
        The standardized numeric covariates and the indicators of the categorical ones. NaN marks
        a missing value.
    sites : IntArray of shape (sample_count,) or None
        The codes of large groups of independent samples, which no outer split divides.
    """

    class_names: list[str]
    labels: Codes
    units: Codes
    batches: Codes
    annotated_blocks: Codes | None = None
    covariates: FloatArray | None = None
    sites: Codes | None = None

    @classmethod
    def from_matrix(cls, samples: Matrix, class_names: Sequence[str] = ()) -> Design:
        """Create the design from the row annotations of a matrix.

        Parameters
        ----------
        samples : Matrix of shape (sample_count, feature_count)
            A matrix with the row annotation "labels", and optionally "groups", "batches",
            "blocks", "sites" and encoded covariates, as in the matrix of a search.
        class_names : sequence of str, optional
            The order of the classes. By default, their order of appearance.

        Returns
        -------
        Design
            The encoded annotations.
        """
        metadata, sample_count = samples.row_annotations, samples.shape[0]
        names = list(class_names or dict.fromkeys(metadata["labels"]))
        covariates = [metadata[key] for key in metadata if key.startswith(ENCODED_COVARIATE_PREFIX)]
        return cls(
            names,
            encode_labels(metadata["labels"], names),
            encode_labels(metadata["groups"]) if "groups" in metadata else np.arange(sample_count),
            encode_labels(metadata["batches"])
            if "batches" in metadata
            else np.zeros(sample_count, np.intp),
            encode_labels(metadata["blocks"]) if "blocks" in metadata else None,
            np.array(covariates, float).T if covariates else None,
            encode_labels(metadata["sites"]) if "sites" in metadata else None,
        )

    @cached_property
    def blocks(self) -> Codes:
        """The permutation block of each sample, of shape (sample_count,).

        The samples of a block share one label in every permutation. Without `annotated_blocks`,
        a block consists of the samples of one unit and one class.
        """
        if self.annotated_blocks is not None:
            return self.annotated_blocks
        return encode_labels((self.units * len(self.class_names) + self.labels).tolist())

    @property
    def has_groups(self) -> bool:
        """Whether any unit has more than one sample."""
        return len(self.unit_class_counts) < len(self.units)

    @property
    def has_batches(self) -> bool:
        """Whether there is more than one batch."""
        return bool(self.batches.any())

    @property
    def has_covariates(self) -> bool:
        """Whether there is a covariate."""
        return self.covariates is not None

    @property
    def is_exchangeable(self) -> bool:
        """Whether no groups, batches or covariates restrict the permutations of the labels."""
        return not (self.has_groups or self.has_batches or self.has_covariates)

    @cached_property
    def covariate_means(self) -> FloatArray:
        """The means of the observed values of `covariates`, of shape (covariate_count,)."""
        if self.covariates is None:
            return np.zeros(0)
        observed_counts = (~np.isnan(self.covariates)).sum(axis=0)
        return np.nansum(self.covariates, axis=0) / np.maximum(observed_counts, 1)

    @cached_property
    def centered_covariates(self) -> FloatArray:
        """`covariates` minus their means, and 0 where missing. It may have no columns."""
        if self.covariates is None:
            return np.zeros((len(self.labels), 0))
        return np.nan_to_num(self.covariates - self.covariate_means)

    @cached_property
    def unit_class_counts(self) -> NDArray[np.intp]:
        """The number of samples per unit and class, of shape (unit_count, class_count)."""
        counts = np.zeros((self.units.max() + 1, len(self.class_names)), np.intp)
        np.add.at(counts, (self.units, self.labels), 1)
        return counts

    @property
    def class_unit_counts(self) -> NDArray[np.intp]:
        """The number of units that contain each class, of shape (class_count,)."""
        return np.asarray(np.count_nonzero(self.unit_class_counts, axis=0))

    @property
    def is_mixed(self) -> NDArray[np.bool_]:
        """Whether each unit contains more than one class, of shape (unit_count,)."""
        return np.asarray(np.count_nonzero(self.unit_class_counts, axis=1) > 1)
