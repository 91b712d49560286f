"""The default score of a seriation: the log-likelihood ratio of a noisy band against no order.

Under the null hypothesis, the row and column coordinates of a nonzero are independent and uniform.
In a band, the density of their offset d is multiplied by

    noise + (1 - noise) * shape(d) / mean(shape),  where  shape(d) = exp(-(d / width) ** sharpness)

Any matrix can be given a narrow band by moving a single nonzero of each row and column onto the
diagonal. A band that is narrower than `_MIN_UNPENALIZED_WIDTH` is therefore penalized by half the
logarithm of the width ratio for each nonempty row and column.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray, Patterns, get_device_constant
from gingham.backends.primitives.binary import BINS_PER_OCTAVE, OCTAVE_COUNT, OFFSET_BIN_COUNT

_MIN_UNPENALIZED_WIDTH = 1 / 16


class ProfileGrid(NamedTuple):
    """A parameter grid of band profiles, which are densities of the offset from the diagonal.

    The three arrays broadcast against each other, and leave two trailing axes for the offsets. A
    profile index is an index into the grid flattened in C order.

    Attributes
    ----------
    width : FloatArray of shape (width_count, 1, 1, 1, 1)
        The scale of the offsets, as a fraction of the axis.
    noise : FloatArray of shape (noise_count, 1, 1, 1)
        The fraction of nonzeros that are independent of the order.
    sharpness : IntArray of shape (sharpness_count, 1, 1)
        The exponent of the shape: 1 is Laplace, 2 is Gaussian, and higher is nearly rectangular.
    """

    width: FloatArray
    noise: FloatArray
    sharpness: IntArray

    @property
    def flat_widths(self) -> FloatArray:
        """The width of each profile, of shape (profile_count,)."""
        return np.broadcast_arrays(*self)[0].ravel()

    def evaluate_shapes(self, offsets: FloatArray) -> FloatArray:
        """Evaluate exp(-(|offset| / width) ** sharpness) for every width and sharpness.

        Parameters
        ----------
        offsets : FloatArray
            Differences of row and column coordinates, which broadcast against the grid.

        Returns
        -------
        FloatArray of shape (width_count, 1, sharpness_count, 1, offset_count)
            The unnormalized densities. This shape applies to one-dimensional `offsets`.
        """
        return np.exp(-np.minimum((abs(offsets) / self.width) ** self.sharpness, 50))


PROFILES = ProfileGrid(
    width=(2 ** -np.arange(0, 16, 0.5)).reshape(-1, 1, 1, 1, 1),
    noise=np.array([0.003, 0.03, 0.1, 0.25, 0.45, 0.65, 0.8, 0.92]).reshape(-1, 1, 1, 1),
    sharpness=np.array([1, 2, 6]).reshape(-1, 1, 1),
)
"""The grid of band widths, noise fractions and sharpness exponents that `fit_band` searches."""


class BandFit(NamedTuple):
    """The best band profile of each matrix, as `fit_band` returns it.

    Attributes
    ----------
    scores : FloatArray of shape (matrix_count,)
        The penalized log-likelihood ratio of that profile. Higher is more banded.
    profile_indices : IntArray of shape (matrix_count,)
        The index of that profile in the flattened `PROFILES` grid.
    """

    scores: FloatArray
    profile_indices: IntArray


def fit_band(patterns: Patterns, row_places: FloatArray, column_places: FloatArray) -> BandFit:
    """Fit the noisy band model to ordered matrices, by a grid search over `PROFILES`.

    The maximized log-likelihood ratio, against a model without order, is the default score of a
    seriation. It includes a penalty for very narrow bands.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        The binary matrices.
    row_places : FloatArray of shape (matrix_count, row_count)
        The coordinate of each row, from `compute_coordinates`.
    column_places : FloatArray of shape (matrix_count, column_count)
        The coordinate of each column, from `compute_coordinates`.

    Returns
    -------
    BandFit
        The score and the best profile of each matrix, on the device.
    """
    backend = patterns.backend
    _, row_count, column_count = patterns.shape
    if row_count <= column_count:  # It is faster to iterate over few long vectors.
        histograms = backend.binary.count_offsets(patterns.rows, row_places, column_places)
    else:
        histograms = backend.binary.count_offsets(patterns.columns, column_places, row_places)
    counts = backend.xp.concatenate(
        [histograms, patterns.count_nonempty_vectors()[:, None]], axis=1
    ).astype(float)
    scores = counts @ get_device_constant(backend, _compute_log_ratio_table)
    return BandFit(scores.max(axis=1), scores.argmax(axis=1))


@cache
def _compute_log_ratio_table() -> FloatArray:
    """Return the score contributions, of shape (OFFSET_BIN_COUNT + 1, profile_count).

    Each row is the log ratio of a nonzero in one offset bin, except that the last is the penalty
    per nonempty row or column. The values are rounded, so that their sums are exact on any device.
    """
    octaves, steps = np.divmod(np.arange(OFFSET_BIN_COUNT + 1), BINS_PER_OCTAVE)
    edges = 2.0 ** (octaves - OCTAVE_COUNT) * (1 + steps / BINS_PER_OCTAVE)
    edges[0] = 0
    null_probabilities = np.diff(1 - (1 - edges) ** 2)
    shapes = PROFILES.evaluate_shapes((edges[:-1] + edges[1:]) / 2)
    ratios = (
        PROFILES.noise + (1 - PROFILES.noise) * shapes / (shapes @ null_probabilities)[..., None]
    )
    penalties = np.log(np.minimum(PROFILES.flat_widths / _MIN_UNPENALIZED_WIDTH, 1))
    table = np.vstack([np.log(ratios.reshape(-1, OFFSET_BIN_COUNT).T), penalties / 2])
    return np.rint(table * 2**16) / 2**16
