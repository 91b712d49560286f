"""The interface of biclustering methods."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array
from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.interfaces.method import SearchMethod
from gingham.tasks.context import Context


class Biclusterer(SearchMethod):
    """A biclustering method, which finds possibly overlapping submatrices of a real matrix.

    A subclass implements `find`. It may also implement `best_scores` to search many null
    replicates at once. List it in the hook `gingham_biclusterers`.

    Attributes
    ----------
    chance_score : float, default=-inf
        The score that a bicluster must exceed to be significant, regardless of the null scores.
        With the default score, use `gingham.biclusters.CHANCE_SCORE`.
    """

    kind = "biclusterer"
    default_name = "isa"

    chance_score: ClassVar[float] = -np.inf

    @abstractmethod
    def find(self, matrix: Matrix, context: Context) -> Iterable[Bicluster]:
        """Find the biclusters of one matrix.

        Parameters
        ----------
        matrix : Matrix of shape (row_count, column_count)
            The preprocessed data or a null replicate, on the host. It must not be modified.
        context : Context
            The backend, the random number generator and the result's notes.

        Returns
        -------
        iterable of Bicluster
            The biclusters, built from indices or Boolean masks. One without a `score` has the
            default score. A custom score must be higher for better biclusters, and comparable
            across sizes.
        """

    def best_scores(
        self, stack: Array, like: Matrix, context: Context
    ) -> NDArray[np.float64] | Array | None:
        """Search a batch of null replicates at once, and return their best scores (optional).

        Parameters
        ----------
        stack : FloatArray of shape (replicate_count, row_count, column_count)
            The replicates, on the device.
        like : Matrix of shape (row_count, column_count)
            A matrix with the row and column names of the replicates.
        context : Context
            The backend and the random number generator.

        Returns
        -------
        FloatArray of shape (replicate_count,), or None
            For each replicate, a score that is at least the best score from `find`, or minus
            infinity if there is no bicluster. With None, the default, `find` is called for each
            replicate.
        """
        return None
