"""A corrupt file raises a one-line error, and its content is never executed."""

import gzip
import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

import gingham
from gingham import GinghamError
from gingham.data import text
from support.forms import write_workbook

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 6))).add_prefix("s")
FRAME = FRAME.add_prefix("g", axis=0)
BODY = FRAME.to_csv(sep="\t", index_label="id")
WRITERS = {
    "t.csv.gz": FRAME.to_csv,
    "t.xlsx": lambda path: write_workbook(path, s=FRAME.reset_index().to_numpy().tolist()),
    "t.parquet": FRAME.to_parquet,
    "t.npy": lambda path: np.save(path, FRAME),
    "t.npz": lambda path: np.savez_compressed(path, FRAME),
    "s.npz": lambda path: sparse.save_npz(path, sparse.csr_array(FRAME), compressed=False),
    "t.h5ad": lambda path: pytest.importorskip("anndata").AnnData(FRAME).write_h5ad(path),
    "t.mtx": lambda path: mmwrite(path, sparse.coo_array(FRAME)),
    "t.gct": lambda path: Path(path).write_text(f"#1.3\n30\t6\t0\t0\n{BODY}"),
    "t_series_matrix.txt": lambda path: Path(path).write_text(
        f"!Series_title\tx\n!series_matrix_table_begin\n{BODY}!series_matrix_table_end\n"
    ),
}


def get_read_error(name, **options):
    with pytest.raises(GinghamError, match=name) as error:
        gingham.read(name, **options)
    assert "\n" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("name", WRITERS)
def test_truncated_or_mislabeled_file_is_rejected(name):
    WRITERS[name](name)
    original = Path(name).read_bytes()
    assert gingham.read(name).shape == (30, 6)
    random_bytes = np.random.default_rng(0).bytes(999)
    for content in (
        b"",
        original[:5],
        original[: len(original) // 2],
        original[:-60],
        random_bytes,
        b"<html></html>",
    ):
        Path(name).write_bytes(content)
        assert ";" in get_read_error(name)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "t.h5ad"])
def test_mutated_bytes_raise_only_gingham_errors(name):
    WRITERS[name](name)
    original, rng, error_count = Path(name).read_bytes(), np.random.default_rng(0), 0
    for _ in range(40):
        content = np.frombuffer(original, np.uint8).copy()
        offsets = rng.integers(min(len(original), rng.choice([60, 10**6])), size=3)
        content[offsets] = rng.integers(256, size=3)
        Path(name).write_bytes(content.tobytes())
        try:
            gingham.read(name)
        except GinghamError:
            error_count += 1
    assert error_count


def make_npy_with_declared_shape(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return file.getvalue() + bytes(64)


@pytest.mark.parametrize("shape", [(10**6, 10**6), (10**4, 10**4), (10**12, 0)])
def test_npy_header_with_impossible_shape_is_rejected(shape):
    Path("t.npy").write_bytes(make_npy_with_declared_shape(shape))
    with zipfile.ZipFile("t.npz", "w") as archive:
        archive.writestr("x.npy", make_npy_with_declared_shape(shape))
    for name in ("t.npy", "t.npz"):
        assert any(cause in get_read_error(name) for cause in ("corrupt", "declares", "limit"))


def test_gct_npz_and_xlsx_with_impossible_shapes_are_rejected():
    Path("t.gct").write_text(f"#1.3\n{10**15}\t6\t0\t0\n{BODY}")
    assert f"declares {10**15} rows, but there are 30" in get_read_error("t.gct")
    Path("t.gct").write_text(f"#1.3\n30\t6\t0\t{10**15}\n{BODY}")
    assert "declares" in get_read_error("t.gct")
    sparse.save_npz("t.npz", sparse.coo_array((10**12, 10**12)))
    assert "over the limit of 20,000,000" in get_read_error("t.npz")
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save("t.xlsx")
    assert "limit" in get_read_error("t.xlsx")


def test_h5ad_with_impossible_shape_is_rejected():
    h5py = pytest.importorskip("h5py")
    WRITERS["t.h5ad"]("t.h5ad")
    with h5py.File("t.h5ad", "r+") as file:
        del file["X"]
        file.create_dataset("X", (10**6, 10**6), "f4", chunks=(10, 10))
    assert "declares 4,000,000" in get_read_error("t.h5ad")


def test_out_of_bounds_sparse_indices_are_rejected():
    arrays = {"data": [1.0], "indices": [10**6], "indptr": [0, 1, 1], "shape": [2, 2]}
    np.savez("t.npz", format=b"csr", **arrays)
    assert "corrupt" in get_read_error("t.npz")


def test_decompressed_size_over_the_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 100_000)
    Path("t.csv.gz").write_bytes(gzip.compress(b"0,0\n" * 100_000))
    np.savez_compressed("t.npz", np.zeros((999, 999)))
    write_workbook("t.xlsx", s=[[0] * 99] * 99)
    for name in ("t.csv.gz", "t.npz", "t.xlsx"):
        assert "uncompressed size exceeds the limit" in get_read_error(name)


def test_large_gzip_file_is_not_cached_in_memory(monkeypatch):
    monkeypatch.setattr(text, "_MAX_CACHED_BYTES", 100)
    FRAME.to_csv("t.csv.gz")
    assert text.TextSource.from_file(Path("t.csv.gz")).source == Path("t.csv.gz")
    np.testing.assert_array_equal(gingham.read("t.csv.gz").values, FRAME)


class TouchOnUnpickle:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_pickles_are_never_loaded():
    objects = np.array([[TouchOnUnpickle()]], object)
    np.save("t.npy", objects)
    np.savez("t.npz", objects)
    Path("p.npy").write_bytes(pickle.dumps(TouchOnUnpickle()))
    for name in ("t.npy", "t.npz", "p.npy"):
        assert "pickle" in get_read_error(name)
    Path("t.pkl").write_bytes(pickle.dumps(TouchOnUnpickle()))
    get_read_error("t.pkl")
    assert not Path("unpickled").exists()


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{level}: &a{level} [*a{level - 1}, *a{level - 1}]\n" for level in range(1, 60)
)
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{level}: &a{level} {{<<: [*a{level - 1}, *a{level - 1}]}}\n" for level in range(1, 60)
)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (ALIAS_BOMB, "expands to over"),
        (MERGE_BOMB, "expands to over"),
        ("a: &a [*a]", "expands to over"),
        ("a: " + "[" * 5000, "nested too deeply"),
        ("a: !!python/object/apply:os.mkdir [made]", "constructor"),
        ("a: !!bool x", "remove the tag"),
    ],
    ids=["aliases", "merges", "cycle", "depth", "python tag", "wrong tag"],
)
def test_unbounded_or_unsafe_yaml_spec_is_rejected(cli, spec, message):
    Path("spec.yaml").write_text(spec)
    exit_code, _, error = cli("check", "spec.yaml")
    assert (exit_code, message in error, Path("made").exists()) == (1, True, False)
