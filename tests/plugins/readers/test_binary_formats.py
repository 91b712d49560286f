import gzip
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import gingham
from gingham import GinghamError, Matrix

VALUES = np.random.default_rng(0).normal(size=(12, 5))
VALUES[6:, 2] += 9
FRAME = pd.DataFrame(VALUES).add_prefix("g").add_prefix("s", axis=0)
CLASSES = ["a"] * 6 + ["b"] * 6


def select_best_feature(data, labels):
    panel = gingham.select(data, labels, size=1, test=None, evaluate=None)
    return panel.feature_names, panel.class_counts


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.rename_axis("id"), FRAME.rename_axis("sample").reset_index()]
)
def test_parquet_reads_pandas_index_and_categorical_labels(frame):
    frame.assign(kind=pd.Categorical(CLASSES)).to_parquet("t.parquet")
    matrix = gingham.read("t.parquet")
    assert (matrix.row_names, matrix.column_names) == (list(FRAME.index), list(FRAME.columns))
    np.testing.assert_array_equal(matrix.values, VALUES)
    assert select_best_feature("t.parquet", "kind") == (["g2"], [6, 6])


def test_numeric_parquet_keeps_all_columns_and_nulls():
    columns = {"a": [1, 1, 3], "b": pd.array([4, None, 6]), "c": [True, False, True]}
    pd.DataFrame(columns).to_parquet("t.parquet")
    expected = [[1, 4, 1], [1, np.nan, 0], [3, 6, 1]]
    np.testing.assert_array_equal(gingham.read("t.parquet").values, expected)


@pytest.mark.parametrize("array", [VALUES, np.asfortranarray(VALUES, ">f4"), VALUES > 0])
def test_npy_values_are_read_for_any_dtype_and_order(array):
    np.save("t.npy", array)
    np.testing.assert_array_equal(gingham.read("t.npy").values, array)


def test_npz_supplies_names_and_labels():
    np.savez_compressed("t.npz", X=VALUES, y=CLASSES, column_names=list(FRAME.columns))
    assert select_best_feature("t.npz", "y") == (["g2"], [6, 6])
    np.savez("t.npz", a=VALUES, b=VALUES.T)
    assert gingham.read("t.npz", reader={"array": "b"}).shape == (5, 12)
    with pytest.raises(GinghamError, match=r"2 of its arrays \(a, b\).*reader\.array"):
        gingham.read("t.npz")


@pytest.fixture
def adata():
    anndata = pytest.importorskip("anndata")
    data = anndata.AnnData(FRAME, pd.DataFrame({"kind": pd.Categorical(CLASSES)}, FRAME.index))
    data.layers["counts"] = sparse.csc_matrix(VALUES > 1, dtype=np.int32)
    return data


def test_anndata_is_read_in_memory_on_disk_and_backed(adata):
    adata.write_h5ad("t.h5ad")
    backed = sys.modules["anndata"].read_h5ad("t.h5ad", backed="r")
    for data in (adata, "t.h5ad", backed, adata[:, 1:]):
        assert select_best_feature(data, "kind") == (["g2"], [6, 6])
    assert select_best_feature(adata, adata.obs["kind"].iloc[::-1]) == (["g2"], [6, 6])
    for layer in (gingham.read("t.h5ad", reader={"layer": "counts"}), Matrix.of(adata, "counts")):
        assert (layer.is_sparse, layer.row_names) == (True, list(FRAME.index))
        np.testing.assert_array_equal(layer.values.toarray(), VALUES > 1)
    with pytest.raises(GinghamError, match="did you mean 'counts'"):
        gingham.read("t.h5ad", reader={"layer": "count"})
    with pytest.raises(GinghamError, match="did you mean 'kind'"):
        select_best_feature("t.h5ad", "knid")


def test_raw_layer_has_a_separate_feature_set(adata):
    adata.raw = adata
    adata[:, :2].write_h5ad("t.h5ad")
    assert gingham.read("t.h5ad", reader={"layer": "raw"}).column_names == list(FRAME.columns)


def test_counts_per_million_normalize_samples_in_rows(adata):
    counts = np.random.default_rng(0).poisson([80, 200, 900, 1, 400], (12, 5))
    adata.X = counts.astype(float)
    result = gingham.bicluster(adata, prepare="log-cpm", starts=1, test=None)
    expected = np.log2((counts + 0.5) / (counts.sum(axis=1, keepdims=True) + 1) * 1e6)
    np.testing.assert_allclose(result.submatrix.values, expected.T[[0, 1, 2, 4]], rtol=1e-6)


def write_10x(values, prefix="", types=None, opener=open, suffix=""):
    Path("run").mkdir(exist_ok=True)
    gene_count, barcode_count = values.shape
    with opener(f"run/{prefix}matrix.mtx{suffix}", "wb") as file:
        io.mmwrite(file, values)
    with opener(f"run/{prefix}{'features' if types else 'genes'}.tsv{suffix}", "wt") as file:
        file.writelines(
            f"E{index}\tsame" + (f"\t{types[index]}" if types else "") + "\n"
            for index in range(gene_count)
        )
    with opener(f"run/{prefix}barcodes.tsv{suffix}", "wt") as file:
        file.writelines(f"AC{index}-1\n" for index in range(barcode_count))


COUNTS = sparse.coo_array([[0, 2], [3, 0], [0, 7]])


@pytest.mark.parametrize("path", ["run", "run/GSM1_matrix.mtx.gz"])
def test_10x_directory_defaults_to_gene_expression(path):
    write_10x(COUNTS, "GSM1_", ["Gene Expression"] * 2 + ["Antibody Capture"], gzip.open, ".gz")
    matrix = gingham.read(path)
    assert (matrix.row_names, matrix.column_names) == (["E0", "E1"], ["AC0-1", "AC1-1"])
    assert matrix.values.toarray().tolist() == [[0, 2], [3, 0]]
    assert gingham.read(path, reader={"feature_type": "Antibody Capture"}).row_names == ["E2"]


def test_10x_barcode_count_must_match_the_matrix():
    write_10x(COUNTS)
    assert gingham.read("run").row_annotations == {"symbol": ["same"] * 3}
    Path("run/barcodes.tsv").write_text("AC0-1\n")
    with pytest.raises(
        GinghamError, match=r"barcodes\.tsv: the file has 1 lines but the matrix has 2"
    ):
        gingham.read("run")


@pytest.mark.parametrize("form", ["npz", "mtx", "10x", "h5ad", "anndata"])
def test_sparse_input_is_not_densified_while_reading(form):
    values = sparse.eye_array(30_000, 20_000, format="csr")  # 4.8 GB if dense.
    data = f"t.{form}"
    if form == "npz":
        sparse.save_npz(data, values)
    elif form == "mtx":
        io.mmwrite(data, values)
    elif form == "10x":
        data = "run"
        write_10x(values)
    else:
        data = pytest.importorskip("anndata").AnnData(values)
        data.write_h5ad("t.h5ad")
    tracemalloc.start()
    matrix = (
        Matrix.of(data) if form == "anndata" else gingham.read(data if form != "h5ad" else "t.h5ad")
    )
    transposed, peak_bytes = matrix.transpose(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ((values != transposed.values.T).nnz, peak_bytes < 50e6) == (0, True)


@pytest.mark.parametrize(
    ("extra", "module"), [("parquet", "pyarrow.parquet"), ("h5ad", "anndata.io")]
)
def test_missing_extra_error_names_the_install_command(monkeypatch, extra, module):
    Path(f"t.{extra}").touch()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(GinghamError, match=rf'pip install "\.\[{extra}\]"'):
        gingham.read(f"t.{extra}")


def test_sequencing_depth_variation_yields_no_bicluster():
    anndata, rng = pytest.importorskip("anndata"), np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(-1, 1.2, 400) * rng.lognormal(0, 0.5, (200, 1)))
    result = gingham.bicluster(anndata.AnnData(counts), starts=20, test={"replicates": 19})
    assert (len(result), result.provenance.inputs["bicluster"].shape) == (0, (400, 200))


def test_unneeded_pickled_array_is_skipped_with_a_note():
    np.savez("t.npz", X=VALUES, about=np.array([{}], object))
    assert gingham.read("t.npz").notes == ["The array 'about' is pickled, and was not loaded."]
