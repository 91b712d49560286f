"""The extraction of a model's input features from new data."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from gingham.backends import FloatArray
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.inputs.loading import load_matrix
from gingham.selection.model.predictor import Predictor

if TYPE_CHECKING:
    import pandas as pd


def extract_required_values(
    data: Any, predictor: Predictor, quantity: str | None = None
) -> tuple[FloatArray, Matrix | pd.DataFrame]:
    """Return the values in `data` of the features that `predictor` requires.

    Parameters
    ----------
    data : array-like, DataFrame, Series, Matrix or path
        Any input that `gingham.select` accepts, or one sample as a Series or a vector. It is
        transposed if more of its row names than of its column names are training features.
    predictor : Predictor
    quantity : str, optional
        The measured quantity of the training data. `data` must not declare a different one.

    Returns
    -------
    values : FloatArray of shape (sample_count, required_count)
        The columns follow `predictor.get_required_features()`.
    samples : Matrix or DataFrame
        All of `data`, with samples in rows.
    """
    pandas, training_names = sys.modules.get("pandas"), set(predictor.input_names)

    def is_transposed(row_names: Iterable[str], column_names: Iterable[str]) -> bool:
        has_names = not all(map(str.isdigit, training_names))
        return has_names and (
            len(training_names.intersection(row_names))
            > len(training_names.intersection(column_names))
        )

    if pandas and isinstance(data, pandas.Series):
        data = data.to_frame().T
    # Select the columns before converting, because the unused ones may have any dtype.
    if pandas and isinstance(data, pandas.DataFrame):
        data = data.T if is_transposed(map(str, data.index), map(str, data.columns)) else data
        columns = predictor.find_required_columns([str(name) for name in data.columns])
        return Matrix.of(data.iloc[:, columns].reset_index(drop=True)).to_dense().values, data
    is_vector = isinstance(data, list | tuple | np.ndarray) and len(data) and np.isscalar(data[0])
    matrix = load_matrix([data] if is_vector else data, keep=["*"])
    if quantity and matrix.quantity not in (None, quantity):
        raise GinghamError(
            f"the panel was trained on {quantity}, but data contains {matrix.quantity}; "
            f"pass {quantity}"
        )
    if matrix.samples == "columns" or is_transposed(matrix.row_names, matrix.column_names):
        matrix = matrix.transpose()
    values = matrix.values[:, predictor.find_required_columns(matrix.column_names)]
    return values.toarray() if matrix.is_sparse else values, matrix
