"""The sweep's comparisons of readers.

The peer is given the layout of the file, and also converts its result to an array.
"""

from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
from scipy import io, sparse

import gingham
from benchmarks.sweep.cases import BASELINE, PEER, WRAPPED, Comparison, Data, cache_input
from gingham.interfaces import Reader
from gingham.registry import resolve_method


@cache_input
def _generate_values(case, typical_shape=(2000, 50)):
    shape = case.get_shape(typical_shape, typical_shape)
    return case.insert_missing_values(np.random.default_rng(0).gamma(2, 90, shape).round(3))


def _generate_sheet_values(case):
    return _generate_values(case, (300, 20))


def _generate_counts(case):
    return sparse.coo_array(np.nan_to_num(_generate_values(case)) // 250).astype(int)


@cache_input
def _format_rows(case):
    values = _generate_values(case)
    row_format = "\t".join(["%.3f"] * values.shape[1])
    return [(row_format % tuple(row)).replace("nan", "NaN") for row in values.tolist()]


def _to_frame(values):
    return pd.DataFrame(values).add_prefix("g", axis=0).add_prefix("s", axis=1)


def _write_table(id_columns, name_format, preamble, footer, path, case):
    """Write tab-separated text. `preamble` is a format string for the row and column counts."""
    row_count, column_count = _generate_values(case).shape
    header = "\t".join([*id_columns, *map(name_format.format, range(column_count))])
    body = "".join(
        f"P{index}\t" * len(id_columns) + f"{row}\n" for index, row in enumerate(_format_rows(case))
    )
    path.write_text(f"{preamble.format(row_count, column_count)}{header}\n{body}{footer}")


def _read_table(id_column_count, settings, data):
    is_wide = data.x.shape[1] > data.x.shape[0]
    frame = pd.read_csv(data.path, sep="\t", low_memory=not is_wide, index_col=0, **settings)
    return frame.iloc[:, id_column_count - 1 :].to_numpy(float)


def _write_10x(path, case):
    counts = _generate_counts(case)
    path.mkdir()
    io.mmwrite(path / "matrix.mtx", counts)
    genes = (f"E{index}\tG{index}\tGene Expression\n" for index in range(counts.shape[0]))
    (path / "features.tsv").write_text("".join(genes))
    (path / "barcodes.tsv").write_text("".join(f"B{index}\n" for index in range(counts.shape[1])))


def _read_10x(data):
    names = [
        pd.read_csv(data.path / file_name, sep="\t", header=None)
        for file_name in ("features.tsv", "barcodes.tsv")
    ]
    return io.mmread(data.path / "matrix.mtx").tocsr(), names


def _write_transactions(path, case):
    transactions = (np.flatnonzero(row > 150).astype(str) for row in _generate_values(case))
    path.write_text("".join(" ".join(items) + "\n" for items in transactions))


def _read_transactions(data):
    rows = [line.split() for line in data.path.read_text().splitlines()]
    items = np.array([int(item) for row in rows for item in row])
    return sparse.csr_array((np.ones(len(items)), items, np.cumsum([0, *map(len, rows)])))


def _write_fasta(path, case):
    codons = np.array([a + b + c for a in "ACG" for b in "ACGT" for c in "ACGT"])
    rows = codons[np.nan_to_num(_generate_values(case) * 1000).astype(int) % len(codons)].tolist()
    path.write_text("".join(f">g{index}\n{''.join(row)}\n" for index, row in enumerate(rows)))


def _count_codon_pairs(data):
    genes = data.path.read_text().splitlines()[1::2]
    return Counter(gene[i : i + 6] for gene in genes for i in range(0, len(gene) - 5, 3))


def _write_h5ad(path, case):
    import anndata

    anndata.AnnData(_to_frame(_generate_values(case))).write_h5ad(path)


def _read_h5ad(data):
    import anndata

    return anndata.read_h5ad(data.path)


def _write_cls(path, case):
    """Write a CLS file of labels, and the matrix that it labels as a .npy file beside it."""
    sample_count = max(_generate_values(case).shape)
    labels = " ".join("ab"[index % 2] for index in range(sample_count))
    path.write_text(f"{sample_count} 2 1\n# a b\n{labels}\n")
    np.save(path.with_suffix(".npy"), _generate_values(case))


def create_reader_comparisons(name):
    """Return the list of `Comparison` for the reader `name`."""

    def compare_format(
        suffix,
        write_file,
        peer_name,
        run_peer,
        role=PEER,
        peer_module=None,
        generate_values=_generate_values,
    ):
        def generate_data(case):
            path = case.directory / f"{name} {case}{suffix}"
            if not path.exists():
                write_file(path, case)
            return Data(generate_values(case), path=path)

        def run_gingham(data):
            if name == "cls":
                return resolve_method(Reader, name).read_labels(data.path, None)
            return gingham.read(data.path, reader=name)

        command = ["bicluster", "--test=none", "--prepare=none", f"--set=reader.method={name}"]
        return Comparison(
            generate_data, run_gingham, command, peer_name, run_peer, role, peer_module=peer_module
        )

    def compare_table(id_columns, name_format="s{}", preamble="", footer="", **settings):
        write_file = partial(_write_table, id_columns, name_format, preamble, footer)
        run_peer = partial(_read_table, len(id_columns), settings)
        return compare_format(".txt", write_file, "pandas", run_peer)

    comparisons = {
        "delimited": compare_table(["id"]),
        "gct": compare_table(["Name", "Description"], preamble="#1.2\n{}\t{}\n", skiprows=2),
        "geo": compare_table(
            ["ID_REF"],
            "GSM{}",
            preamble='!Series_title\t"x"\n!series_matrix_table_begin\n',
            footer="!series_matrix_table_end\n",
            comment="!",
        ),
        "maxquant": compare_table(["Protein IDs", "Gene names"], "LFQ intensity s{}"),
        "dia-nn": compare_table(["Protein.Group", "Protein.Names"], "s{}.raw"),
        "fragpipe": compare_table(["Protein", "Protein ID", "Entry Name"], "s{} MaxLFQ Intensity"),
        "xlsx": compare_format(
            ".xlsx",
            lambda path, case: _to_frame(_generate_sheet_values(case)).to_excel(path),
            "pandas with calamine",
            lambda data: pd.read_excel(data.path, index_col=0, engine="calamine").to_numpy(),
            generate_values=_generate_sheet_values,
        ),
        "parquet": compare_format(
            ".parquet",
            lambda path, case: _to_frame(_generate_sheet_values(case)).to_parquet(path),
            "pandas with pyarrow",
            lambda data: pd.read_parquet(data.path).to_numpy(),
            WRAPPED,
            "pyarrow",
            _generate_sheet_values,
        ),
        "npy": compare_format(
            ".npy",
            lambda path, case: np.save(path, _generate_values(case)),
            "NumPy",
            lambda data: np.load(data.path),
            WRAPPED,
        ),
        "h5ad": compare_format(".h5ad", _write_h5ad, "anndata", _read_h5ad, WRAPPED, "anndata"),
        "matrix-market": compare_format(
            ".mtx",
            lambda path, case: io.mmwrite(path, _generate_counts(case)),
            "SciPy",
            lambda data: io.mmread(data.path).tocsr(),
            WRAPPED,
        ),
        "10x": compare_format("", _write_10x, "SciPy and pandas", _read_10x, WRAPPED),
        "transactions": compare_format(
            ".dat", _write_transactions, "plain Python", _read_transactions, BASELINE
        ),
        "fasta": compare_format(
            ".fasta", _write_fasta, "a Counter of pairs", _count_codon_pairs, BASELINE
        ),
        "cls": compare_format(
            ".cls", _write_cls, "str.split", lambda data: data.path.read_text().split(), BASELINE
        ),
    }
    # The sweep cannot write a plugin's format, so any other reader receives a plain table.
    return [comparisons.get(name) or compare_table(["id"])._replace(role=BASELINE)]
