"""Conversion of lists, DataFrames and AnnData objects to the components of a `Matrix`.

This module imports neither pandas nor anndata at run time: a caller who passes one of their objects
has already imported the library.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array, SparseArray
from gingham.errors import GinghamError, format_names, format_unknown_name

if TYPE_CHECKING:
    import pandas as pd


def to_array(values: Any) -> NDArray[Any]:
    """Convert an array-like to a NumPy array, with NaN for masked elements.

    Raises
    ------
    GinghamError
        If `values` is a ragged nested sequence.
    """
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, values.data)
    try:
        return np.asarray(values)
    except ValueError:
        raise GinghamError("the rows differ in length; pad the shorter rows with NaN") from None


def is_float_convertible(value: object) -> bool:
    """Return whether NumPy can cast `value` to a single float."""
    try:
        np.array([value], dtype=object).astype(float).item()
    except (TypeError, ValueError):
        return False
    return True


def get_frame_values(frame: Any) -> Array | SparseArray:
    """Return the values of a DataFrame as a two-dimensional array.

    Parameters
    ----------
    frame : pandas.DataFrame
        It is annotated as `Any` because pandas-stubs lacks the `sparse` accessor.

    Returns
    -------
    Array or SparseArray of shape (row_count, column_count)
        A COO array if all columns are sparse with a fill value of 0. Object and extension dtypes
        yield an object array with NaN for missing values.
    """
    if all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in frame.dtypes):
        return frame.to_numpy()
    if all(getattr(dtype, "fill_value", None) == 0 for dtype in frame.dtypes):
        return frame.sparse.to_coo()
    return frame.to_numpy(dtype=object, na_value=np.nan)


def to_annotations(frame: pd.DataFrame) -> dict[str, list[str]]:
    """Convert the columns of AnnData's `obs` or `var` to text, with "" for missing values.

    Continuous columns (non-integer floats with over 100 distinct values) are omitted: they cannot
    be class labels, and formatting them is slow.
    """
    return {
        str(name): list(map(str, column.astype(object).where(column.notna(), "").tolist()))
        for name, column in frame.items()
        if column.dtype.kind != "f" or column.nunique() <= 100 or not (column % 1).any()
    }


def load_anndata_layer(data: Any, layer: str | None) -> tuple[Array | SparseArray, pd.DataFrame]:
    """Load one layer of an AnnData object into memory.

    Parameters
    ----------
    data : anndata.AnnData
        In memory or backed by a file.
    layer : str or None
        The name of a layer, "raw" for `data.raw.X`, or None for `data.X`.

    Returns
    -------
    values : Array or SparseArray of shape (sample_count, feature_count)
    var : pandas.DataFrame
        The feature metadata of that layer. `raw` has a separate feature set.

    Raises
    ------
    GinghamError
        If the layer does not exist.
    """
    layers: dict[str | None, Any] = {None: (data.X, data.var)}
    if data.raw is not None:
        layers["raw"] = data.raw.X, data.raw.var
    layers |= {name: (data.layers[name], data.var) for name in data.layers if name == layer}
    if layer not in layers or layers[layer][0] is None:
        raise GinghamError(
            format_missing_layer_error(layer, [*layers, *data.layers], "Matrix.of(data, layer)")
        )
    values, var = layers[layer]
    values = values.to_memory() if hasattr(values, "to_memory") else values
    return values, var


def format_missing_layer_error(
    layer: str | None, available_layers: Iterable[str | None], option: str
) -> str:
    """Return the error message for an AnnData layer that does not exist.

    Parameters
    ----------
    layer : str or None
        The requested layer. None selects `X`.
    available_layers : iterable of str or None
        The layers that exist.
    option : str
        The setting or call with which the user selects a layer.
    """
    names = [name for name in available_layers if name]
    if layer is None:
        return (
            f"the AnnData has no X; select one of its layers ({format_names(names)}) with {option}"
        )
    return format_unknown_name("layer", layer, names)
