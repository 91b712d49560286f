import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from gingham import GinghamError, Matrix

VALUES = np.array([[1.0, 0, 3], [0, np.nan, 6]])


@pytest.mark.parametrize(
    "data",
    [
        VALUES,
        np.asfortranarray(VALUES),
        [[1, 0, 3], [0, None, 6]],
        np.ma.masked_equal([[1, 0, 3], [0, 9, 6]], 9),
        pd.DataFrame(VALUES),
        pd.DataFrame(VALUES).astype("Int64"),
        sparse.coo_matrix(VALUES),
    ],
    ids=lambda data: type(data).__name__,
)
def test_all_input_types_convert_to_the_same_matrix(data):
    matrix = Matrix.of(data)
    np.testing.assert_array_equal(matrix.to_dense().values, VALUES)
    assert (matrix.shape, matrix.missing_count, matrix.row_names) == ((2, 3), 1, ["0", "1"])


def test_transpose_and_take_preserve_sparse_format():
    matrix = Matrix(sparse.eye_array(100_000)).transpose().take(np.arange(9), np.arange(50_000))
    assert (matrix.is_sparse, matrix.host_data.size) == (True, 9)


def test_values_are_a_read_only_view_of_the_input():
    values = VALUES.copy()
    matrix = Matrix(values)
    assert np.shares_memory(matrix.values, values)
    assert values.flags.writeable
    assert not matrix.values.flags.writeable


def test_hash_depends_on_values_and_names():
    matrices = Matrix(VALUES), Matrix(VALUES + 1), Matrix(VALUES, "ab")
    hashes = [matrix.compute_sha256() for matrix in matrices]
    assert len(set(hashes)) == 3
    assert Matrix(VALUES.copy()).compute_sha256() == hashes[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros((0, 4)), "empty"),
        (np.zeros(4), "pass rows x columns"),
        ([[1, 2], [3]], "differ in length"),
        (np.ones((2, 2), complex), "pass real numbers"),
        (
            pd.DataFrame({"a": [1, 2], "b": [3, "x"]}, ["g", "h"]),
            "row 'h', column 'b' contains 'x'",
        ),
        ([[1, 2], [np.inf, 3]], "row '1', column '0' contains inf"),
        (sparse.csr_array([[0, 0], [0, -np.inf]]), "row '1', column '1' contains -inf"),
    ],
)
def test_invalid_data_raises_a_specific_error(data, message):
    with pytest.raises(GinghamError, match=message):
        Matrix.of(data)
