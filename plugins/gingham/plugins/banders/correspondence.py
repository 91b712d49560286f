"""Leading axes of correspondence analysis for a batch of binary matrices.

The axes are the eigenvectors of the reciprocal averaging operator, which assigns each row the mean
of its columns and then each column the mean of its rows. The solver is Chebyshev-filtered subspace
iteration: it applies a Chebyshev polynomial of the operator to a block of vectors, and a
Rayleigh-Ritz projection after each filter.
"""

from typing import NamedTuple

import numpy as np

from gingham.backends import BoolArray, FloatArray, Patterns

_INITIAL_DEGREES = (6, 6, 6)
_REFINEMENT_DEGREES = [12 << exponent for exponent in range(11)]
_MAX_INEXACT_FILTERS = 3
_TOLERANCE = 1e-7


class CorrespondenceAxes(NamedTuple):
    """The leading axes, by decreasing eigenvalue.

    Attributes
    ----------
    rows : FloatArray of shape (matrix_count, row_count, axis_count)
        Row coordinates.
    columns : FloatArray of shape (matrix_count, column_count, axis_count)
        Column coordinates.
    eigenvalues : FloatArray of shape (matrix_count, axis_count)
        Eigenvalues of the reciprocal averaging operator.
    is_unconverged : BoolArray of shape (matrix_count,)
        Whether the first axis was required to converge and reached the iteration limit.
    """

    rows: FloatArray
    columns: FloatArray
    eigenvalues: FloatArray
    is_unconverged: BoolArray


def compute_leading_axes(
    patterns: Patterns, rng: np.random.Generator, *, exact: bool, block_size: int = 16
) -> CorrespondenceAxes:
    """Compute the leading nontrivial axes of correspondence analysis.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        Connected matrices.
    rng : np.random.Generator
        Source of the initial block, which is the same for all matrices.
    exact : bool
        Whether to iterate until the first axis converges. If false, convergence is attempted only
        for a long noise-free band. Other matrices are ordered better by an approximate block than
        by a few exact axes.
    block_size : int
        Maximum number of axes.

    Returns
    -------
    CorrespondenceAxes
        `min(column_count, block_size)` axes per matrix.
    """
    backend, (matrix_count, _, column_count) = patterns.backend, patterns.shape
    xp, operator = backend.xp, _ReciprocalAveraging(patterns)
    initial_block = backend.to_device(
        rng.standard_normal((column_count, min(column_count, block_size)))
    )
    vectors, images, eigenvalues = operator.compute_ritz_pairs(
        operator(xp.tile(initial_block, (matrix_count, 1, 1)))
    )
    for degree in _INITIAL_DEGREES:
        vectors, images, eigenvalues = operator.compute_ritz_pairs(
            operator.apply_chebyshev_filter(vectors, images, eigenvalues, degree)
        )

    is_active = xp.ones(matrix_count, bool)
    degrees = _REFINEMENT_DEGREES[: None if exact else _MAX_INEXACT_FILTERS + 1]
    for degree in degrees:
        leading_eigenvalue = eigenvalues[:, :1]
        squared_residual = (
            operator.column_masses * (images[..., 0] - leading_eigenvalue * vectors[..., 0]) ** 2
        ).sum(axis=1)
        is_active &= (
            xp.sqrt(squared_residual)
            > _TOLERANCE * (eigenvalues[:, 0] - eigenvalues[:, -1]) + 1e-13
        )
        if not exact:  # Off-band noise keeps 1 - eigenvalue above 3 / degree**2.
            is_active &= (1 - eigenvalues[:, 0]) * degree**2 < 3
        if degree == degrees[-1] or not is_active.any():
            break
        # Passing eigenvalues of 1 keeps the filter bounded on the blocks that have converged.
        filter_eigenvalues = xp.where(is_active[:, None], eigenvalues, 1)
        updates = operator.compute_ritz_pairs(
            operator.apply_chebyshev_filter(vectors, images, filter_eigenvalues, degree)
        )
        for target, update in zip((vectors, images, eigenvalues), updates, strict=True):
            target[is_active] = update[is_active]

    # Fix the sign of each eigenvector, which is arbitrary and would differ between devices.
    vectors = vectors * xp.where(initial_block[:, 0] @ vectors < 0, -1, 1)[:, None]
    eigenvalues = xp.maximum(eigenvalues, 1e-12)
    row_coordinates = (
        backend.binary.average_embeddings(patterns.rows, vectors) / xp.sqrt(eigenvalues)[:, None]
    )
    return CorrespondenceAxes(row_coordinates, vectors, eigenvalues, is_active)


class _ReciprocalAveraging:
    """The reciprocal averaging operator, with its trivial constant eigenvector deflated.

    It acts on blocks of shape (matrix_count, column_count, axis_count).
    """

    def __init__(self, patterns: Patterns) -> None:
        self._patterns, self._xp = patterns, patterns.backend.xp
        xp, column_totals = self._xp, patterns.columns.nonzero_counts
        self.column_masses = column_totals / column_totals.sum(axis=1, keepdims=True)
        self._sqrt_masses = xp.sqrt(self.column_masses)[..., None]
        self._inverse_sqrt_masses = 1 / xp.where(self._sqrt_masses > 0, self._sqrt_masses, xp.inf)

    def __call__(self, vectors: FloatArray) -> FloatArray:
        compute_means, patterns = self._patterns.backend.binary.average_embeddings, self._patterns
        images = compute_means(patterns.columns, compute_means(patterns.rows, vectors))
        images -= self.column_masses[:, None] @ images
        return images

    def compute_ritz_pairs(self, vectors: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the block's Ritz vectors, their images under the operator, and the Ritz values."""
        linalg = self._xp.linalg
        basis = linalg.qr(vectors * self._sqrt_masses)[0]
        vectors = basis * self._inverse_sqrt_masses
        images = self(vectors)
        negated_values, rotation = linalg.eigh(-basis.swapaxes(1, 2) @ (images * self._sqrt_masses))
        return vectors @ rotation, images @ rotation, -negated_values

    def apply_chebyshev_filter(
        self, vectors: FloatArray, images: FloatArray, eigenvalues: FloatArray, degree: int
    ) -> FloatArray:
        """Damp the spectrum below the smallest of `eigenvalues`, and amplify it above."""
        xp = self._xp
        scale = 2 / xp.maximum(eigenvalues[:, -1], 1e-3 * eigenvalues[:, 0] + 1e-9)[:, None, None]
        previous_term, term = vectors, images * scale - vectors
        for _ in range(degree - 1):
            next_term = self(term)
            next_term *= scale
            next_term -= term
            next_term *= 2
            next_term -= previous_term
            previous_term, term = term, next_term
        return term
