"""The inputs of the sweep, and the description of one comparison with a peer."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import gingham
from benchmarks.timing import format_set_options

SIZES = ("small", "typical", "10x")
# The roles of the other side: an implementation of the same method, the library that gingham
# itself calls, or a simpler computation that only serves as a baseline.
PEER, WRAPPED, BASELINE = "peer", "wrapped library", "baseline"

cache_input = lru_cache(maxsize=12)


class Case(NamedTuple):
    """One input configuration. `scale` multiplies the long axis of the typical and 10x sizes."""

    size: str
    is_tall: bool
    has_missing: bool
    directory: Path
    scale: float = 1

    def get_shape(self, tall_shape, wide_shape):
        """Return this case's shape, from the two shapes of the typical size."""
        typical_shape = tall_shape if self.is_tall else wide_shape
        long_axis_length = round(
            max(typical_shape) * self.scale * (10 if self.size == "10x" else 1)
        )
        shape = (100, 50) if self.size == "small" else (long_axis_length, min(typical_shape))
        return shape if self.is_tall else shape[::-1]

    def insert_missing_values(self, values):
        """Return a copy of `values`, with 5% replaced by NaN if `has_missing` is true."""
        is_missing = np.random.default_rng(1).random(values.shape) < 0.05 * self.has_missing
        return np.where(is_missing, np.nan, values)

    def __str__(self):
        orientation = "tall" if self.is_tall else "wide"
        return f"{self.size} {orientation}{' NA' if self.has_missing else ''}"


class Data(NamedTuple):
    """The input of both sides of a comparison."""

    x: Any
    y: Any = None
    path: Path | None = None  # The input file, for a reader.
    matrix: Any = None  # The `Matrix` that replaces `x` if gingham needs names or groups.

    def to_dense(self):
        """Return `x` as a NumPy array."""
        return self.x.toarray() if hasattr(self.x, "toarray") else self.x


class RExpression(NamedTuple):
    """R code in terms of `x`, `y`, the function `impute_means`, and for MALDIquant `spectra`."""

    package: str
    code: str


class Comparison(NamedTuple):
    """One job, implemented by gingham and by a peer or baseline.

    Attributes
    ----------
    generate_data : callable
        Returns the `Data` of a `Case`.
    run_gingham : callable
        Accepts the `Data`.
    command : list of str
        The same job as arguments of the gingham command, without the input file.
    peer_name : str
    run_peer : callable or RExpression
        Accepts the `Data`.
    role : {PEER, WRAPPED, BASELINE}
    postprocess : callable, optional
        Accepts the `Data` and the peer's result, and does the remaining work of gingham's call.
    peer_module : str, optional
        An optional module that `run_peer` imports.
    peer_compiles : bool
        Whether the peer needs a warm-up call for just-in-time compilation.
    """

    generate_data: Callable[[Case], Data]
    run_gingham: Callable
    command: list[str]
    peer_name: str
    run_peer: Callable | RExpression | None
    role: str = PEER
    postprocess: Callable | None = None
    peer_module: str | None = None
    peer_compiles: bool = False


def list_cases(sizes, directory, scale):
    """Return the tall and wide `Case` of each of `sizes`, without and with missing values."""
    combinations = product(sizes, (True, False), (False, True))
    return [Case(*combination, directory, scale) for combination in combinations]


def format_method_options(method, parameters):
    """Return the command-line options that run `method` without a significance test."""
    return [f"--method={method}", "--test=none", *format_set_options(parameters)]


def impute_means(x):
    """Replace missing values by their column means, for a peer that accepts none."""
    return np.where(np.isnan(x), np.nanmean(x, axis=0), x) if np.isnan(x.sum()) else x


def write_input_file(data, directory):
    """Return the path of `data` as an input file, after writing it as TSV if it has none."""
    if data.path:
        return data.path
    values, path = data.to_dense(), directory / "input.tsv"
    row_names = map("r{}".format, range(len(values)))
    if data.matrix:
        column_names = data.matrix.column_names
    else:
        column_names = map("c{}".format, range(values.shape[1]))
    frame = pd.DataFrame(values, row_names, column_names)
    if data.y is not None:
        frame = frame.assign(label=np.array(["a", "b"])[data.y])
    frame.to_csv(path, sep="\t", index_label="id", float_format="%.5g")
    return path


@cache_input
def generate_biclusters(case):
    """Return dense `Data` with three planted biclusters."""
    row_count, column_count = case.get_shape((1000, 60), (60, 1000))
    matrix, _ = gingham.datasets.planted_biclusters(
        rows=row_count,
        columns=column_count,
        blocks=3,
        block_rows=(row_count // 10, row_count // 6),
        block_columns=(column_count // 10, column_count // 6),
    )
    return Data(case.insert_missing_values(matrix.values.astype(float)))


@cache_input
def generate_band(case):
    """Return sparse binary `Data` with a planted band."""
    row_count, column_count = case.get_shape((2000, 300), (300, 2000))
    matrix, _ = gingham.datasets.planted_band(rows=row_count, columns=column_count, width=0.1)
    return Data(matrix.values)


@cache_input
def generate_markers(case):
    """Return two-class `Data` with planted markers."""
    sample_count, feature_count = case.get_shape((250, 50), (100, 2000))
    class_sizes = [sample_count // 2, sample_count - sample_count // 2]
    matrix, truth = gingham.datasets.planted_markers(
        samples=class_sizes, features=feature_count, effect=1
    )
    labels = np.unique(truth.labels, return_inverse=True)[1]
    return Data(case.insert_missing_values(matrix.values.astype(float)), labels)


@cache_input
def generate_intensities(case):
    """Return positive gamma-distributed `Data` with alternating labels."""
    shape = case.get_shape((2000, 100), (100, 2000))
    values = np.random.default_rng(0).gamma(2, 90, shape)
    return Data(case.insert_missing_values(values), np.arange(shape[0]) % 2)


@cache_input
def generate_spectra(case):
    """Return raw mass spectra. A tall case grows in spectra, and a wide case in points."""
    scale = case.scale * {"small": 0.25, "typical": 1, "10x": 10}[case.size]
    class_size, point_count = (
        (round(20 * scale), 4000) if case.is_tall else (10, round(8000 * scale))
    )
    matrix, truth = gingham.datasets.planted_spectra(
        samples=[class_size, class_size], points=point_count, peaks=15
    )
    labels = np.unique(truth.labels, return_inverse=True)[1]
    return Data(matrix.values, labels, matrix=matrix)
