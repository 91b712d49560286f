"""Tables with titles, footnotes, totals and annotation columns besides their data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gingham
from gingham import GinghamError
from gingham.plugins.readers.tables import parser
from support.forms import write_workbook

BODY = "g,1.5,2\nh,3,4.5\ni,6,8\n"
CLEAN = f"gene,a,b\n{BODY}"
VALUES = [[1.5, 2], [3, 4.5], [6, 8]]


def read_table(text, name="t.csv", **options):
    Path(name).write_bytes(text.encode())
    return gingham.read(name, **options)


def append_column(column_name, *values):
    return "".join(map("{},{}\n".format, CLEAN.split(), [column_name, *values]))


FORMS = {
    "htseq": CLEAN + "__no_feature,900,800\n__ambiguous,5,6\n",
    "star": "gene,a,b\nN_unmapped,9,8\nN_multimapping,5,6\n" + BODY,
    "footnote": CLEAN + "\nMeasured in May, twice\n",
    "padded footnotes": CLEAN + ",,\nAll are in mg,,\nand rounded,,\n",
    "source": CLEAN + "Source: our lab\n",
    "statistics": CLEAN + "Mean,3.5,4.83\nSD,2.29,3.01\nTotal,10.5,14.5\n",
    "pandas multiindex": "class,x,x\nsample,a,b\ngene,,\n" + BODY,
    "r write.table": '"gene" "a" "b"\n"1" "g" 1.5 2\n"2" "h" 3 4.5\n"3" "i" 6 8\n',
    "r write.csv": '"","gene","a","b"\n"1","g",1.5,2\n"2","h",3,4.5\n"3","i",6,8\n',
    "savetxt": "# " + CLEAN.replace(",", " "),
    "form feed": CLEAN.replace(",", " ").replace("h ", "\f\n\xa0\nh "),
    "chromosomes": append_column("Chr", 1, 2, 2),
    "gene lengths": append_column("gene_length", 900, 80, 70),
    "fold changes": append_column("log2FoldChange", 0.5, -1, 2),
    "row means": append_column("Mean", 1.75, 3.75, 7),
}


@pytest.mark.parametrize("form", FORMS)
def test_non_data_rows_and_columns_are_excluded(form):
    matrix = read_table(FORMS[form])
    assert (matrix.row_names, matrix.column_names) == (["g", "h", "i"], ["a", "b"])
    assert matrix.values.tolist() == VALUES


def test_data_that_resembles_metadata_is_kept():
    assert read_table(append_column("Mean", 9, 1, 5)).shape == (3, 3)
    assert read_table(CLEAN.replace("h,3,4.5", "\nh,,")).missing_count == 2
    assert read_table("1.5,2.5,,,\n1,2,3,4.5,5\n2.5,2,3,4,5\n").shape == (3, 5)
    assert read_table("g a b\nx\xa0y 1.5 2\nz 3 4\n").row_names == ["x\xa0y", "z"]
    assert read_table(",0,0.5,1\n7,1.5,2,3\n8,2.5,2,3\n9,1,2,3.5\n").column_names == [
        "0",
        "0.5",
        "1",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,a,b\nx,#DIV/0!,#VALUE!\n" + BODY, "contains '#DIV/0!'"),
        ("gene,a,b\nx,Filtered,Filtered\n" + BODY, "contains 'Filtered'"),
        (
            "id;a;b\ng;1.180;2\nh;950;4\n",
            "point in '1.180' may be a decimal or thousands separator",
        ),
        (CLEAN + "j,1", "line 5 has 2 fields.*truncated"),
        (CLEAN + "j", "line 5 has 1 fields.*truncated"),
        ('g x y z\n"a 1.5 2 3\nb" 3 4 5\nc 5 6 7\nd 5 6 7\n', "quotation mark joins"),
        (
            "a,b\n" + "".join(f"g{index},1.5,\n" for index in range(400)) + "h,1,2\n",
            "has no name",
        ),
    ],
    ids=range(7),
)
def test_ambiguous_table_is_rejected(text, message):
    with pytest.raises(GinghamError, match=message):
        read_table(text)


def test_decimal_setting_resolves_the_separator():
    point_matrix = read_table("id;a;b\ng;1.180;2\nh;950;4\n", reader={"decimal": "."})
    assert point_matrix.values.tolist() == [[1.18, 2], [950, 4]]
    comma_matrix = read_table("id a b\ng 1,5 2,5\nh 3,5 4,5\n", reader={"decimal": ","})
    assert comma_matrix.values.tolist() == [[1.5, 2.5], [3.5, 4.5]]


def test_label_row_above_the_header_becomes_an_annotation():
    matrix = read_table("class,x,x,y\nsample,a,b,c\ng,1,2,3.5\nh,1,5,3\n", ignore=["class"])
    assert (matrix.shape, matrix.column_annotations) == ((2, 3), {"class": ["x", "x", "y"]})


def test_text_file_with_xls_extension_is_read_as_text():
    assert read_table(CLEAN.replace(",", "\t"), "t.xls").values.tolist() == VALUES


def test_pandas_parser_keeps_tiny_numbers_and_rejects_huge_exponents(monkeypatch):
    monkeypatch.setattr(parser, "_MIN_FAST_PATH_BYTES", 0)
    assert read_table(CLEAN + "j,0.000000000000000012345,1\n").values[3, 0] == 1.2345e-17
    body = "".join(f"r{index},1.5,2\n" for index in range(400))
    with pytest.raises(GinghamError, match="contains '81e3104049863b72'"):
        read_table(f"{CLEAN}{body}j,81e3104049863b72,1\n")


def test_error_line_numbers_equal_sheet_row_numbers():
    write_workbook("t.xlsx", s=[[], [], ["gene", "a", "b"]])
    with pytest.raises(GinghamError, match="header on line 3"):
        gingham.read("t.xlsx")


@pytest.mark.parametrize(
    ("index", "names"),
    [
        (pd.RangeIndex(101, 104, name="id"), ["101", "102", "103"]),
        (pd.MultiIndex.from_arrays([list("ghi"), list("xxy")]), ["g", "h", "i"]),
    ],
)
def test_pandas_index_supplies_parquet_row_names(index, names):
    pd.DataFrame(VALUES, index, ["a", "b"]).to_parquet("t.parquet")
    matrix = gingham.read("t.parquet")
    assert (matrix.row_names, matrix.values.tolist()) == (names, VALUES)


def test_matrix_market_numbers_are_not_truncated():
    header = "%%MatrixMarket matrix coordinate integer general\n% a, b\n1 2 1\n"
    assert read_table(header + "1 1 1e+05\n", "t.mtx").values.sum() == 100_000
    with pytest.raises(GinghamError, match="contains ',' among its numbers"):
        read_table(header + "1 1 1,5\n", "t.mtx")


def test_labels_identify_the_sample_axis_when_both_axes_are_numbered():
    values = np.random.default_rng(0).normal(size=(60, 12))
    values[40, 6:] += 9
    frame = pd.DataFrame(values, range(1, 61), range(1, 13)).rename_axis("entrez_id")
    frame.to_csv("t.csv")
    labels = dict(zip(frame.columns, "aaaaaabbbbbb", strict=True))
    assert gingham.select("t.csv", labels, size=1, test=None, evaluate=None).feature_names == ["41"]


def test_spec_names_keep_leading_zeros():
    Path("t.csv").write_text("gene,0007,7,b,c\ng,1,2,3.5,4\nh,4,3,1,1\ni,2,0,2,5\n")
    Path("s.yaml").write_text(
        "input: {path: t.csv, ignore: [0007]}\nanalyses: {a: {bicluster: isa}}"
    )
    assert gingham.run("s.yaml").provenance.inputs["a"].set_aside == ["0007"]
