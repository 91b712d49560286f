import gzip

import numpy as np
import pytest

import gingham
from gingham import GinghamError

CLEAN = "gene,a,b,c\n0007,1.5,-2,3e2\nNA,4.25,,6\n1-Mar,7,8.5,9\nx y,0.5,1,2\n"
VALUES = [[1.5, -2, 300], [4.25, np.nan, 6], [7, 8.5, 9], [0.5, 1, 2]]
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces after commas": CLEAN.replace(",", ", "),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "title": "Yeast stress, March\n\n" + CLEAN,
    "padded title": "Yeast stress,,,\n,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\nNA", "\n\n,,,\nNA") + "\n,,,\n",
    "short header": CLEAN.removeprefix("gene,"),
    "blank corner": CLEAN.removeprefix("gene"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("c,", "c"),
    "comment": "# made by a tool, version 2\n" + CLEAN,
    "total": CLEAN + "Total,13.25,7.5,317\n",
    "quoted": "\n".join(
        ",".join(f'"{field}"' for field in line.split(",")) for line in CLEAN.splitlines()
    ),
    **{
        f"missing as {token}": CLEAN.replace(",,", f",{token},")
        for token in ("NA", "nan", "#N/A", "NULL")
    },
}


@pytest.fixture
def read_table(tmp_path):
    def read_table(text, name="data.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return gingham.read(name, **options)

    return read_table


@pytest.mark.parametrize("form", FORMS)
def test_common_dialects_yield_the_same_matrix(read_table, form):
    matrix = read_table(FORMS[form])
    assert matrix.row_names == ["0007", "NA", "1-Mar", "x y"]
    assert matrix.column_names == ["a", "b", "c"]
    np.testing.assert_array_equal(matrix.values, VALUES)


def test_gzip_file_is_decompressed(read_table):
    np.testing.assert_array_equal(
        read_table(gzip.compress(CLEAN.encode()), "DATA.CSV.GZ").values, VALUES
    )


@pytest.mark.parametrize(
    ("text", "row_names", "column_names"),
    [
        ("1.5,2\n3,4.5\n", ["0", "1"], ["0", "1"]),
        ("a,b\n1.5,2\n3,4.5\n", ["0", "1"], ["a", "b"]),
        ("g1,1.5,2\ng2,3,4.5\n", ["g1", "g2"], ["0", "1"]),
        ("gene,0,30\ng1,1.5,2\ng2,3,4.5\n", ["g1", "g2"], ["0", "30"]),
        ("GeneID,a,b\n101,1.5,2\n7,3,4.5\n", ["101", "7"], ["a", "b"]),
        ('x a b\n"g 1"  1.5  2\ng2  3  4.5\n', ["g 1", "g2"], ["a", "b"]),
        ("id,entrez_id,Length,a,b\ng1,7157,900,1.5,2\ng2,672,80,3,4.5\n", ["g1", "g2"], ["a", "b"]),
        (",gene,a,b\n0,g1,1.5,2\n1,g2,3,4.5\n", ["g1", "g2"], ["a", "b"]),
        ("protein,heat sample\n1.5,2\n3,4.5\n", ["0", "1"], ["protein", "heat sample"]),
        ("id\ta\tb\n1,2\t1.5\t2\ng\t3\t4.5\n", ["1,2", "g"], ["a", "b"]),
        ("id,about,a,b\ng1,kinase,1.5,2\ng2,,3,4.5\n", ["g1", "g2"], ["a", "b"]),
    ],
)
def test_row_and_column_names_are_detected(read_table, text, row_names, column_names):
    matrix = read_table(text)
    assert (matrix.row_names, matrix.column_names) == (row_names, column_names)
    assert matrix.values.tolist() == [[1.5, 2], [3, 4.5]]


@pytest.mark.parametrize("header", ["Country,2019,2020,2021", "ORF,30,0,10", "gene,ctrl,5,10"])
def test_numeric_header_is_detected(read_table, header):
    matrix = read_table(f"{header}\ng,1.5,2.5,3.5\nh,0.5,2.5,1.5\n")
    assert (matrix.row_names, matrix.column_names) == (["g", "h"], header.split(",")[1:])


def test_reader_notes_propagate_to_the_result(read_table, table):
    matrix = read_table("A title\n" + table.read_text())
    assert "1 line(s) above the table were skipped" in repr(matrix)
    assert gingham.bicluster(matrix, starts=1, test=None).notes == matrix.notes


def test_ignored_columns_become_annotations_and_are_transposed(read_table):
    matrix = read_table("id,batch,a,b\ns1,01,1,2\ns2,02,3,4\n", ignore=["batch"], transpose=True)
    assert matrix.column_annotations == {"batch": ["01", "02"]}
    assert matrix.values.tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "file is empty"),
        ("gene,a,b\n", "matrix is empty"),
        (CLEAN.replace("8.5", "high"), "row '1-Mar', column 'b' contains 'high', which is not a"),
        ("a,b\n1.5,2\noops,4\n2.5,1\n", "column 'a' contains 'oops'"),
        (CLEAN.replace("8.5", "-Inf"), "row '1-Mar', column 'b' contains -inf, and values must be"),
        (CLEAN.replace("4.25,", ""), "line 3 has 3 fields"),
        (CLEAN.replace("4.25,", "4.25,1,"), "line 3 has 5 fields"),
        ("Dear reader\nhello\nand so on to the end\n", "rows of equal length"),
        ("gene,a,c\ng,1.5,2,3\nh,1.5,2,3\n", "header on line 1 has 3 fields"),
        ('id\tabout\ta\ng\t"5 prime\t1\nh\tend"\t2\ni\tx\t3\nj\ty\t3\n', "quotation mark joins"),
        (CLEAN.replace("x y", "NA"), "row name 'NA' appears 2 times"),
        (CLEAN.replace("a,b", "a,a"), "column name 'a' appears 2 times"),
        ("id\ta\tb\ng\t1,234\t12\nh\t2,500\t7\n", "decimal or thousands separator"),
        ("x,a,b\n5,1,2\n6,3,4\n", "may be names or data"),
        (b"\x89PNG\0\0\x81" * 9, "not text in UTF-8"),
    ],
)
def test_invalid_file_raises_one_line_with_the_location(read_table, text, message):
    with pytest.raises(GinghamError, match=message) as error:
        read_table(text)
    assert "data.csv: " in str(error.value)
    assert "\n" not in str(error.value)


def test_truncated_gzip_file_is_rejected(read_table):
    with pytest.raises(GinghamError, match="corrupt"):
        read_table(gzip.compress(CLEAN.encode())[:-10], "data.csv.gz")
