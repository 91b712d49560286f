"""Readers for Matrix Market files, and for the 10x Genomics directories that contain one."""

import io
import re
from pathlib import Path

import numpy as np
from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.backends import Array, SparseArray
from gingham.data.text import prefix_errors_with_path, read_text
from gingham.errors import format_names, format_unknown_name
from gingham.interfaces import Reader
from gingham.plugins.readers.common import add_gzip_suffixes, check_axis_lengths

_TENX_MATRIX_NAME = re.compile(r"(.*)matrix\.mtx(\.gz)?", re.IGNORECASE)
_HEADER = re.compile(rb"\A(?:\s*+%.*\n)*")
_INTEGER_BANNER = re.compile(rb"\A(.*?)(?:unsigned-)?integer", re.IGNORECASE)
_NUMERIC_BYTES = b"-+.0123456789eE \t\n"
_DEFAULT_FEATURE_TYPE = "Gene Expression"


class MatrixMarket(Reader):
    """Reader for Matrix Market files."""

    name = "matrix-market"
    summary = "Matrix Market files, sparse or dense, optionally gzipped."
    suffixes = add_gzip_suffixes(".mtx", ".mm")

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Read the matrix with SciPy. The format has no row or column names."""
        return Matrix(_read_matrix_market(path)).set_aside(set_aside)


class TenX(Reader):
    """Reader for Cell Ranger output, which has features in rows and cells in columns."""

    name = "10x"
    summary = "A Cell Ranger directory with matrix.mtx, features.tsv and barcodes.tsv."
    suffixes = ()

    feature_type: str | None = Field(
        None,
        description="The feature type to read, if there are several. "
        f"Defaults to {_DEFAULT_FEATURE_TYPE}.",
    )

    @classmethod
    def recognizes(cls, path: Path, start: str) -> bool:
        """Return whether `path` is a directory, or a matrix file next to a barcodes file."""
        return path.is_dir() or _find_sibling_file(path, "barcodes") is not None

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Read the counts of one feature type, named by feature identifier and barcode."""
        path = _find_matrix_file(path) if path.is_dir() else path
        values = _read_matrix_market(path)
        feature_ids, *feature_metadata = _read_axis_file(path, values.shape[0], "features", "genes")
        barcodes, *_ = _read_axis_file(path, values.shape[1], "barcodes")
        annotations = dict(zip(("symbol", "feature_type"), feature_metadata, strict=False))
        matrix = Matrix(
            values, feature_ids, barcodes, row_annotations=annotations, samples="columns"
        )
        return self._select_feature_type(matrix).set_aside(set_aside)

    def _select_feature_type(self, matrix: Matrix) -> Matrix:
        """Keep one feature type, as counts of genes, antibody tags and peaks differ in scale."""
        types = matrix.row_annotations.get("feature_type", [_DEFAULT_FEATURE_TYPE])
        if len(set(types)) == 1 and self.feature_type in (None, types[0]):
            return matrix
        if (requested_type := self.feature_type or _DEFAULT_FEATURE_TYPE) not in types:
            raise GinghamError(
                f"reader.feature_type: {format_unknown_name('type', requested_type, set(types))}"
            )
        note = (
            f"Features of types other than {requested_type} were excluded; see reader.feature_type."
        )
        selected = matrix.take(
            np.flatnonzero(np.array(types) == requested_type), np.arange(matrix.shape[1])
        )
        return selected.replace(notes=[note])


def _read_matrix_market(path: Path) -> Array | SparseArray:
    from scipy.io import mminfo, mmread

    content = read_text(path).rstrip().encode() + b"\n"
    try:
        row_count, column_count, entry_count, _, value_type, _ = mminfo(io.BytesIO(content))
        check_axis_lengths(row_count, column_count)
        if entry_count > 2 * len(content):
            raise ValueError(f"its header declares {entry_count} entries")
        # SciPy silently ends a number at the first unexpected character, so that it reads 1e+05 in
        # an integer file as 1. Therefore reject non-numeric bytes, and read integers as reals.
        body = _HEADER.sub(b"", content, 1)
        if invalid_bytes := body.translate(None, _NUMERIC_BYTES).lower().replace(b"nan", b""):
            raise ValueError(f"it contains {chr(invalid_bytes[0])!r} among its numbers")
        values: Array = mmread(
            io.BytesIO(_INTEGER_BANNER.sub(rb"\1real", content, 1)), spmatrix=False
        )
    except GinghamError:
        raise
    except (ValueError, OverflowError) as error:
        raise GinghamError(
            f"this is not a valid Matrix Market file ({str(error).rstrip('.')}); "
            "check its banner, its dimensions and that indices start at 1, or download it again"
        ) from None
    # In a pattern file, a duplicated entry counts once.
    return values.tocsr() > 0 if value_type == "pattern" else values


def _find_matrix_file(directory: Path) -> Path:
    paths_by_prefix = {
        match[1]: path
        for path in directory.iterdir()
        if (match := _TENX_MATRIX_NAME.fullmatch(path.name))
    }
    if not paths_by_prefix:
        raise GinghamError(
            "it is a directory without a matrix.mtx; pass a file, or a 10x directory"
        )
    if len(paths_by_prefix) > 1:
        names = sorted(path.name for path in paths_by_prefix.values())
        raise GinghamError(
            f"the directory contains several matrices ({format_names(names, 3)}); pass the path "
            "of one"
        )
    return paths_by_prefix.popitem()[1]


def _find_sibling_file(matrix_path: Path, *stems: str) -> Path | None:
    """Return the first existing `PREFIX{stem}.tsv[.gz]` next to `PREFIXmatrix.mtx[.gz]`."""
    if not (match := _TENX_MATRIX_NAME.fullmatch(matrix_path.name)):
        return None
    file_names = (
        f"{match[1]}{stem}{suffix}" for stem in stems for suffix in add_gzip_suffixes(".tsv")
    )
    return next(filter(Path.is_file, map(matrix_path.with_name, file_names)), None)


def _read_axis_file(matrix_path: Path, expected_count: int, *stems: str) -> list[list[str]]:
    """Return the columns of the features file or of the barcodes file."""
    if (path := _find_sibling_file(matrix_path, *stems)) is None:
        raise GinghamError(
            f"there is no {stems[0]}.tsv next to {matrix_path.name}; copy it to that directory"
        )
    with prefix_errors_with_path(path):
        lines = list(filter(None, read_text(path).split("\n")))
        if len(lines) != expected_count:
            raise GinghamError(
                f"the file has {len(lines)} lines but the matrix has {expected_count} {stems[0]}; "
                "use files from the same run, without a header"
            )
    # If all lines have equal length, split once, because creating a list per line is slow.
    if len(tab_counts := {line.count("\t") for line in lines}) == 1:
        fields, column_count = "\t".join(lines).split("\t"), tab_counts.pop() + 1
        return [fields[index::column_count] for index in range(column_count)]
    return list(map(list, zip(*(line.split("\t") for line in lines), strict=False)))
