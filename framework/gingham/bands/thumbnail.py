"""Downsampled images of a binary matrix, which a seriation result stores for its figures."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gingham.backends import FloatArray, IntArray, SparseArray
from gingham.data.matrix import Matrix
from gingham.results.formatting import shorten_name

_MAX_IMAGE_SIZE = 400
_MAX_LABEL_COUNT, _MAX_LABEL_WIDTH = 70, 20


class Thumbnail(NamedTuple):
    """Images of at most 400 x 400 pixels of a binary matrix, before and after seriation.

    The field names are the keys of the saved `.picture.npz` file.

    Attributes
    ----------
    before, after : FloatArray of shape (image_height, image_width)
        The fraction of ones among the matrix elements that each pixel covers.
    shape : IntArray of shape (2,)
        The shape of the matrix.
    row_labels : ndarray of str, of shape (2, row_count) or (2, 0)
        The row names before and after seriation. They are omitted if there are more than 70.
    column_labels : ndarray of str, of shape (2, column_count) or (2, 0)
        The column names, likewise.
    """

    before: FloatArray
    after: FloatArray
    shape: IntArray
    row_labels: NDArray[np.str_]
    column_labels: NDArray[np.str_]

    @classmethod
    def from_matrix(
        cls, matrix: Matrix, reordered: SparseArray, row_order: IntArray, column_order: IntArray
    ) -> Self:
        """Downsample a matrix and its reordered values.

        Parameters
        ----------
        matrix : Matrix
            The sparse binary matrix, in input order.
        reordered : SparseArray of shape (row_count, column_count)
            Its values after seriation, in CSR format.
        row_order : IntArray of shape (row_count,)
        column_order : IntArray of shape (column_count,)

        Returns
        -------
        Thumbnail
        """
        return cls(
            _downsample_matrix(matrix.values),
            _downsample_matrix(reordered),
            np.array(matrix.shape),
            _create_labels(matrix.row_names, row_order),
            _create_labels(matrix.column_names, column_order),
        )

    @property
    def is_downsampled(self) -> bool:
        """Whether a pixel can cover more than one element of the matrix."""
        return bool(self.after.shape != tuple(self.shape))


def _create_labels(names: list[str], order: IntArray) -> NDArray[np.str_]:
    if len(names) > _MAX_LABEL_COUNT:
        return np.empty((2, 0), str)
    labels = np.array([shorten_name(name, _MAX_LABEL_WIDTH) for name in names])
    return np.stack([labels, labels[order]])


def _downsample_matrix(values: SparseArray) -> FloatArray:
    """Return the fraction of ones in each pixel of a binary CSR matrix's image."""
    pixel_rows, pixel_columns = (
        np.arange(length) * min(length, _MAX_IMAGE_SIZE) // length for length in values.shape
    )
    areas = np.outer(np.bincount(pixel_rows), np.bincount(pixel_columns))
    row_offsets = np.repeat(pixel_rows * areas.shape[1], np.diff(values.indptr))
    counts = np.bincount(row_offsets + pixel_columns[values.indices], minlength=areas.size)
    return np.asarray(counts.reshape(areas.shape) / areas, np.float32)
