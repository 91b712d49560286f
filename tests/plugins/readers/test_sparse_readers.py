import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import gingham
from gingham import GinghamError
from support import get_shared_path
from support.bands import make_noise_matrix

VALUES = [[1, 0, 1, 0], [0, 0, 1, 1], [1, 0, 0, 0]]


def read_file(text, name="items.dat", **options):
    content = text.encode()
    Path(name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    return gingham.read(name, **options)


@pytest.mark.parametrize(
    "text",
    [
        "1 3\n3 4\n1\n",
        "3 1 \r\n 3  4 \r\n1",
        "\ufeff1,3\n3;4\n1\t\n\n\n",
        "# made by a tool\n1 3\n% more\n3 4\n1\n",
        "Baskets of May\n\n1 3\n3 4\n1\n",
        "1 3 3\n3 4\n1 1\n",
    ],
)
@pytest.mark.parametrize("name", ["items.dat", "ITEMS.NUM.gz"])
def test_transaction_dialects_yield_the_same_matrix(text, name):
    matrix = read_file(text, name)
    assert matrix.is_sparse
    assert (matrix.values.toarray().tolist(), matrix.column_names) == (VALUES, ["1", "2", "3", "4"])


def test_blank_line_between_transactions_is_an_empty_row():
    assert read_file("0\n\n1\n").values.toarray().tolist() == [[1, 0], [0, 0], [0, 1]]


def test_large_item_numbers_create_no_empty_columns():
    matrix = read_file("8412345678901 7\n7\n")
    assert (matrix.column_names, matrix.values.sum()) == (["7", "8412345678901"], 3)


def test_lucs_kdd_name_sets_the_column_count_and_columns_can_be_ignored():
    assert read_file("1 3\n2\n", "toy.D5.N2.C2.num", ignore=["2"]).column_names == [
        "1",
        "3",
        "4",
        "5",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no line lists item numbers"),
        ("# note\n1 2\n3 milk\n", "line 3 contains 'milk'"),
        ("1 -2\n", "line 1 contains '-2'"),
        ("1 2.5\n", "line 1 contains '2.5'"),
        ("1\n" + "9" * 30, "line 2 contains '999"),
        ("0 1 1\n1 0 0\n", "this is a table .* delimited"),
    ],
)
def test_invalid_transaction_file_error_has_the_location(text, message):
    with pytest.raises(GinghamError, match=f"items.dat: .*{message}"):
        read_file(text)


@pytest.mark.parametrize(
    ("name", "shape", "empty_column_count"),
    [
        ("breast.D20.N699.C2.num", (699, 20), 4),
        ("pima.D38.N768.C2.num", (768, 38), 0),
        ("mushroom.dat.gz", (8124, 119), 0),
        ("retail.dat.gz", (88162, 16470), 0),
    ],
)
def test_public_transaction_files_have_the_expected_shape(name, shape, empty_column_count):
    matrix = gingham.read(get_shared_path(f"data/band/{name}"))
    assert (matrix.shape, np.sum(matrix.values.sum(axis=0) == 0)) == (shape, empty_column_count)


@pytest.mark.parametrize("array_type", [np.array, sparse.coo_array])
def test_scipy_matrix_market_round_trips(array_type):
    io.mmwrite("values.mtx", array_type(np.array(VALUES)))
    assert (
        read_file(Path("values.mtx").read_text(), "values.mtx.gz").to_dense().values.tolist()
        == VALUES
    )


def test_symmetric_pattern_is_expanded():
    matrix = read_file(
        "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 3\n1 1\n2 1\n2 1\n", "a.mtx"
    )
    assert matrix.values.toarray().tolist() == [[1, 1], [1, 0]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("2 2 2\n1 1\n", "not a valid Matrix Market file"),
        ("2 2 1\n1 3\n", "not a valid Matrix Market file"),
        ("2 2 99999999999\n1 1\n", "declares 99999999999 entries"),
        ("3000000000 2 1\n1 1\n", "over the limit"),
    ],
)
def test_invalid_matrix_market_file_is_rejected(body, message):
    with pytest.raises(GinghamError, match=message):
        read_file(f"%%MatrixMarket matrix coordinate pattern general\n{body}", "a.mtx")


def test_binary_column_is_data_regardless_of_its_name():
    assert read_file("id,end,total\na,1,0\nb,0,1\n", "words.csv").column_names == ["end", "total"]


PRESENCES = (
    pd.DataFrame(make_noise_matrix(9, 8, 0.4).astype(int)).add_prefix("c").add_prefix("r", axis=0)
)


@pytest.mark.parametrize("csv_options", [{}, {"index": False}, {"header": False}], ids=str)
@pytest.mark.parametrize(
    "tokens", [("FALSE", "TRUE"), ("no", "Yes"), ("", "x"), ("-", "+"), ("", "1")]
)
def test_presence_tokens_are_converted_to_binary(tokens, csv_options):
    text = PRESENCES.map(tokens.__getitem__).to_csv(**csv_options)
    assert read_file(text, "marks.csv").values.tolist() == PRESENCES.values.tolist()


def test_yes_no_column_in_a_numeric_table_is_not_data():
    assert read_file("id,a,b,ok\nr,1,0,yes\ns,0,1,no\n", "a.csv").column_names == ["a", "b"]


@pytest.mark.parametrize("name", ["Total", "All"])
def test_total_row_and_column_are_excluded(name):
    frame = PRESENCES.assign(**{name: PRESENCES.sum(axis=1)})
    frame.loc[name] = frame.sum()
    matrix = read_file(frame.to_csv(), "totals.csv")
    assert (matrix.values.tolist(), len(matrix.notes)) == (PRESENCES.values.tolist(), 2)


def test_numeric_row_above_binary_data_is_the_header():
    frame = PRESENCES.set_axis([7, 3, 101, 5, 1, 12, 9, 4], axis=1).rename_axis("tomb")
    assert read_file(frame.to_csv(), "tombs.csv").column_names == list(map(str, frame.columns))


def test_item_lists_read_as_a_table_are_not_binarized_into_all_ones():
    Path("items.txt").write_text("1 3 9\n2 3 8\n1 4 9\n1 3 8\n")
    with pytest.raises(GinghamError, match=r"every value is above 0.*transactions"):
        gingham.band("items.txt", prepare="binarize")


def test_skipped_blank_rows_of_unnamed_presences_are_noted():
    assert "1 blank row(s)" in read_file("a,b,c\nx,,x\n,,\nx,x,\n", "marks.csv").notes[-1]
