"""Time the reading of tab-separated text against the C parser of pandas.

pandas receives the separator, and uses the fastest of its settings for each file. A ratio is
gingham's time divided by the time of pandas.
"""

import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import gingham
from benchmarks.tables import print_header, print_row
from benchmarks.timing import measure_median_seconds

# Arguments of `write_table`.
CASES = {
    "20,000 x 1000": (20_000, 1000, "g{}", "%.4f", 0),
    "200 x 20,000": (200, 20_000, "s{}", "%.4f", 0),
    "20,000 x 1000, quoted names, 15 digits, 5% NA": (20_000, 1000, '"g{}"', "%.15g", 0.05),
    "60,000 x 100 counts": (60_000, 100, "ENSG{:011}", "%.0f", 0),
    "3000 x 170": (3000, 170, "g{}", "%.2f", 0),
}


def write_table(path, row_count, column_count, name_format, number_format, missing_fraction):
    rng, row_format = np.random.default_rng(0), "\t".join([number_format] * column_count)
    with path.open("w") as file:
        file.write("\t".join(["id", *(f"c{index}" for index in range(column_count))]) + "\n")
        for row_index in range(row_count):
            is_missing = rng.random(column_count) < missing_fraction
            values = np.where(is_missing, np.nan, rng.gamma(2, 9, column_count))
            fields = (row_format % tuple(values.tolist())).replace("nan", "NA")
            file.write(f"{name_format.format(row_index)}\t{fields}\n")


def read_with_pandas(path, as_array, **settings):
    frame = pd.read_csv(path, sep="\t", **settings)
    return frame.select_dtypes("number").to_numpy() if as_array else frame


def time_pandas(path, as_array):
    return min(
        measure_median_seconds(
            partial(read_with_pandas, path, as_array, index_col=index_col, low_memory=low_memory)
        )
        for index_col, low_memory in product((0, None), (True, False))
    )


def run_benchmark(options):
    print(f"pandas {pd.__version__}")
    print_header("file", "gingham", "pandas", "ratio", "pandas, to an array", "ratio")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.tsv")
        for title, case in CASES.items():
            write_table(path, *case)
            expected = read_with_pandas(path, as_array=True)
            np.testing.assert_allclose(gingham.read(path).values, expected, 1e-14)
            seconds = measure_median_seconds(partial(gingham.read, path))
            row = [title, f"{seconds:.2f} s"]
            for as_array in (False, True):
                peer_seconds = time_pandas(path, as_array)
                row += [f"{peer_seconds:.2f} s", f"{seconds / peer_seconds:.2f}"]
            print_row(*row)
