"""Reader for AnnData files."""

import warnings
from pathlib import Path
from typing import Any

from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.data import create_annotated_matrix, format_missing_layer_error
from gingham.data.text import check_decompressed_size, make_corrupt_file_error
from gingham.interfaces import Reader
from gingham.plugins.readers.common import (
    import_optional_module,
    translate_library_errors,
    validate_sparse_array,
)

_MAX_COMPRESSION_RATIO = 2000


class H5ad(Reader):
    """Reader for one layer of an AnnData file, which has samples in rows."""

    name = "h5ad"
    summary = "An AnnData file. Columns of obs can serve as labels. Needs the h5ad extra."
    suffixes = (".h5ad",)

    layer: str | None = Field(None, description="A layer, or raw, to read instead of X.")

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Load only the selected layer, with `obs` and `var` as annotations."""
        read_element = import_optional_module("anndata.io", "h5ad").read_elem
        h5py = import_optional_module("h5py", "h5ad")
        file_size = path.stat().st_size
        with translate_library_errors(), h5py.File(path, "r") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # anndata warns about old versions of the format.
            layers = {name: (f"layers/{name}", "var") for name in file.get("layers", ())}
            layer_keys = {None: ("X", "var"), "raw": ("raw/X", "raw/var"), **layers}
            layer_keys = {name: keys for name, keys in layer_keys.items() if keys[0] in file}
            if "obs" not in file:
                raise make_corrupt_file_error("it has no obs, so it is not an AnnData file")
            if self.layer not in layer_keys:
                raise GinghamError(
                    format_missing_layer_error(self.layer, layer_keys, "reader.layer")
                )
            elements = [file[key] for key in (*layer_keys[self.layer], "obs")]
            declared_size = sum(map(_count_bytes, elements))
            if declared_size > _MAX_COMPRESSION_RATIO * file_size:
                raise make_corrupt_file_error(f"it declares {declared_size:,} bytes of values")
            check_decompressed_size(declared_size - file_size)
            values, var, obs = map(read_element, elements)
            values = validate_sparse_array(values) if hasattr(values, "nnz") else values
            matrix = create_annotated_matrix(values, obs, var)
        if self.layer is None and (layer_names := [name for name in layer_keys if name]):
            matrix.notes.append(f"X was read; reader.layer can select {', '.join(layer_names)}.")
        return matrix.set_aside(set_aside)


def _count_bytes(element: Any) -> int:
    """Return the uncompressed size of an HDF5 group or dataset."""
    if hasattr(element, "values"):
        return sum(map(_count_bytes, element.values()))
    return int(element.nbytes)
