"""Validation of binary matrices, and their conversion to CSR format."""

import numpy as np

from gingham.backends import SparseArray
from gingham.data.device import get_namespace, to_numpy
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError


def to_binary_csr(matrix: Matrix, caller_name: str) -> SparseArray:
    """Check that a matrix is binary, and convert it to a CSR array that stores only the ones.

    Parameters
    ----------
    matrix : Matrix
        A dense or sparse matrix, on any device.
    caller_name : str
        The method or function that requires binary data, for the error message.

    Returns
    -------
    SparseArray of shape (row_count, column_count)
        The matrix on the host. It may be `matrix.values` itself, so do not modify it.

    Raises
    ------
    GinghamError
        If a value is missing, or is neither 0 nor 1.
    """
    from scipy import sparse

    xp, is_one = get_namespace(matrix.device_values), matrix.device_data == 1
    if xp.count_nonzero(matrix.device_data) > xp.count_nonzero(is_one):
        is_one, is_missing = to_numpy(is_one), np.isnan(matrix.host_data)
        if (is_invalid := ~(is_one | is_missing) & (matrix.host_data != 0)).any():
            raise GinghamError(
                f"{matrix.describe_first_match(is_invalid)}, but {caller_name} needs 0s and 1s; "
                "correct the value, or add the preprocessing step binarize, which converts every "
                "value above a threshold to 1"
            )
        location = matrix.describe_first_match(is_missing).removesuffix(" contains nan")
        raise GinghamError(
            f"{location} is missing, but {caller_name} needs 0s and 1s; fill in the value, or add "
            "the preprocessing step binarize and set binarize.missing=absent"
        )
    if matrix.is_sparse and is_one.all():
        return matrix.values
    if matrix.is_sparse:
        return sparse.csr_array(matrix.values == 1, dtype=np.float32)
    rows, columns = (to_numpy(indices).astype(np.int32) for indices in xp.nonzero(is_one))
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), matrix.shape)
