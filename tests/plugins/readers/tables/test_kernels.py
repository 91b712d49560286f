import io

import numpy as np
import pytest

import gingham
from gingham.plugins.readers.tables import parser
from gingham.plugins.readers.tables.kernels import parse_regular_table
from gingham.plugins.readers.tables.numbers import MISSING_TOKENS


def parse_compiled(text, is_text_column=(True, False, False), separators="\t."):
    numbers = np.empty((text.count("\n") + 1, is_text_column.count(False)))
    result = parse_regular_table(io.StringIO(text), np.array(is_text_column), separators, numbers)
    return result and (numbers[: result[0]], result[1])


@pytest.mark.parametrize("number_format", ["%.15g", "%.3f", "%+.6E", "%.0f"])
def test_values_are_bitwise_equal_to_python_float(number_format):
    rng = np.random.default_rng(0)
    fields = [
        number_format % value
        for value in rng.normal(size=40_000) * 10.0 ** rng.integers(-2, 9, 40_000)
    ]
    numbers, _ = parse_compiled(
        "\n".join(fields).replace("\n", "\nr\t").join(["r\t", ""]), (True, False)
    )
    assert numbers.tobytes() == np.array(list(map(float, fields))).tobytes()


def test_quoted_text_columns_between_numeric_columns_are_parsed():
    numbers, text_fields = parse_compiled('"a;b";1,5;é;,5\n\n;-2;"";3,', (True, False) * 2, ";,")
    assert (numbers.tolist(), text_fields) == ([[1.5, 0.5], [-2, 3]], ["a;b", "é", "", ""])


def test_all_missing_tokens_become_nan():
    numbers, _ = parse_compiled("".join(f"a\t1\t{token}\n" for token in MISSING_TOKENS))
    assert np.isnan(numbers[:, 1]).all()


@pytest.mark.parametrize(
    "line",
    [
        *("a\t1", "a\t1\t2\t3", "a\t\t", 'a"b\t1\t2', '"a\t1\t2', '"a""b"\t1\t2', 'a\t"1"\t2'),
        *(
            f"a\t1\t{field}"
            for field in ("x", "1e", "1e-", "1.2.3", " 1", "inf", "1e99", "missings")
        ),
        *("a\t1\t0.12345678901234567", "a\t1\t" + "9" * 40, "a\t1\t1e" + "9" * 40),
    ],
)
def test_unsupported_line_returns_none(line):
    assert parse_compiled(f"a\t1\t2\n{line}") is None


def test_compiled_and_fallback_parsers_yield_the_same_matrix(tmp_path, monkeypatch):
    rows = "".join(
        f'"g{index}", kind {index % 3} ,{index / 8},NA,-{index}e-2\r\n' for index in range(50)
    )
    (path := tmp_path / "t.csv").write_text("A title\r\nid,type,a,b,c\r\n" + rows, newline="")
    fallback_matrix = gingham.read(path)
    monkeypatch.setattr(parser, "_MIN_FAST_PATH_BYTES", 0)
    monkeypatch.delattr(parser.BodyParser, "_iter_numeric_blocks")
    compiled_matrix = gingham.read(path)
    assert compiled_matrix.compute_sha256() == fallback_matrix.compute_sha256()
    assert (compiled_matrix.row_annotations, compiled_matrix.notes) == (
        fallback_matrix.row_annotations,
        fallback_matrix.notes,
    )
