"""The seriation analysis: input validation, results, plots and third-party banders."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gingham
from gingham import GinghamError
from gingham.interfaces import Bander
from support.bands import compute_min_flips, make_noise_matrix, make_perfect_band, shuffle_axes

FAST_TEST = {"replicates": 19}


@pytest.fixture
def frame():
    """A shuffled perfect band with row and column names."""
    return (
        pd.DataFrame(shuffle_axes(make_perfect_band(14, 10, 2))[0])
        .add_prefix("c")
        .add_prefix("r", axis=0)
    )


def test_band_scores_accepts_names_and_rejects_an_incomplete_order(frame):
    result = gingham.band(frame, test=None)
    assert gingham.band_scores(frame, result.row_names, result.column_names) == result.scores
    with pytest.raises(GinghamError, match="row_order lacks 0; list each of the 14 rows once"):
        gingham.band_scores(frame, range(1, 15))


@pytest.mark.parametrize("array_type", [np.array, sparse.csr_array])
@pytest.mark.parametrize("value", [2, 0.5, -1, np.nan])
def test_nonbinary_value_raises_an_error_that_suggests_binarize(array_type, value):
    with pytest.raises(GinghamError, match=r"row '1', column '0' .* binarize"):
        gingham.band(array_type([[1, 0], [value, 1]]))


@pytest.mark.parametrize("array_type", [np.array, sparse.csr_array])
def test_binarized_counts_match_binary_input_and_are_not_modified(array_type):
    binary_values = make_perfect_band(12, 9, 2)
    counts = np.where(binary_values > 0, 7, make_noise_matrix(12, 9) * 2)
    counts[0, 8] = np.nan
    data = array_type(counts)
    result = gingham.band(
        data, prepare={"method": "binarize", "threshold": 2, "missing": "absent"}, test=None
    )
    assert result.row_names == gingham.band(binary_values, test=None).row_names
    np.testing.assert_array_equal(gingham.Matrix(data).to_dense().values, counts)


def test_zero_matrix_is_rejected():
    with pytest.raises(GinghamError, match="every value is 0"):
        gingham.band(sparse.csr_array((3, 3)))


def test_grouped_columns_are_tested_as_one_and_remain_adjacent():
    result = gingham.band(
        np.repeat(make_noise_matrix(30, 12, 0.4), 2, axis=1), groups=np.arange(24) // 2
    )
    assert (result.column_order[::2] + 1 == result.column_order[1::2]).all()
    assert (len(result.column_scores), result.passed) == (24, False)


@pytest.mark.parametrize("test", [None, FAST_TEST, "normal-curve"])
def test_result_round_trips_through_save_and_load(frame, test):
    result = gingham.band(frame, test=test)
    loaded = gingham.load(result.save("results"))
    assert (loaded.summary(), loaded.scores, loaded.test) == (
        result.summary(),
        result.scores,
        result.test,
    )
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())
    np.testing.assert_equal(loaded.thumbnail, result.thumbnail)
    table = pd.read_csv("results/band.order.tsv", sep="\t")
    assert table["name"].tolist() == result.row_names + result.column_names


def test_band_command_writes_a_spec_that_reproduces_its_result(cli, frame):
    (3 * frame).to_csv("counts.csv")
    exit_code, _, stderr = cli("band", "counts.csv")
    assert (exit_code, stderr.count("\n"), "binarize" in stderr) == (1, 1, True)
    exit_code, stdout, _ = cli(
        "band", "counts.csv", "--prepare", "binarize", "--method", "spectral"
    )
    assert (exit_code, "the band passes" in stdout) == (0, True)
    assert cli("run", "results/spec.yaml")[0] == 0
    original, rerun = (
        json.loads(Path(directory, "result.json").read_text())["analyses"]["band"]
        for directory in ("results", "results/rerun")
    )
    assert original == rerun
    ordered = frame.loc[original["row_names"], original["column_names"]]
    assert compute_min_flips(ordered.to_numpy()) == 0


def test_spec_may_mix_analysis_types_but_an_analysis_has_exactly_one():
    source = {"generator": {"method": "planted-band", "rows": 60, "columns": 40, "width": 0.3}}
    analyses = {
        "a": {"band": "bpm", "test": FAST_TEST},
        "b": {"bicluster": {"starts": 2}, "test": None},
    }
    gingham.run({"input": source, "analyses": analyses})
    loaded = gingham.load("results")
    assert (type(loaded["a"]), type(loaded["b"])) == (gingham.BandResult, gingham.BiclusterResult)
    for analysis in ({}, {"band": "bpm", "bicluster": "isa"}):
        with pytest.raises(
            GinghamError, match="exactly one of bicluster, band, select and compare"
        ):
            gingham.run({"input": source, "analyses": {"a": analysis}})


def test_plot_shows_both_orders_and_the_null_distribution(frame):
    frame.index = [r"$\broken{", *frame.index[1:]]
    result = gingham.band(frame, test=FAST_TEST)
    figure = result.plot()
    figure.savefig("band.png")
    input_axes, ordered_axes, null_axes = figure.axes
    np.testing.assert_array_equal(input_axes.images[0].get_array(), frame)
    np.testing.assert_array_equal(
        ordered_axes.images[0].get_array(), frame.loc[result.row_names, result.column_names]
    )
    assert [label.get_text() for label in ordered_axes.get_yticklabels()] == result.row_names
    assert sum(bar.get_height() for bar in null_axes.patches) == 19
    assert null_axes.lines[0].get_xdata()[0] == result.score


def test_plot_downsamples_a_large_matrix_to_block_densities():
    values = make_noise_matrix(1200, 800, 0.01)
    image = gingham.band(values, "rcm", test=None).plot().axes[0].images[0].get_array()
    np.testing.assert_allclose(image, values.reshape(400, 3, 400, 2).mean(axis=(1, 3)), atol=1e-7)


class ByTotals(Bander):
    name = summary = "by-totals"
    omitted_row_count: int = 0

    def order(self, matrix, context):
        assert isinstance(matrix.values, np.ndarray)
        row_order = np.argsort(matrix.values.sum(axis=1))[self.omitted_row_count :]
        return row_order, np.arange(matrix.shape[1])


def test_minimal_bander_receives_dense_input_the_default_score_and_a_test(frame):
    for data in (frame, sparse.csr_array(frame.to_numpy())):
        result = gingham.band(data, ByTotals())
        assert (result.score, result.passed) == (result.scores["log_likelihood"], False)


def test_bander_can_override_the_score(frame):
    class ConstantScore(ByTotals):
        def scores(self, patterns, orders, context):
            return np.full(patterns.shape[0], 7.0)

    result = gingham.band(frame, ConstantScore())
    assert (result.score, result.p_value) == (7, 1)


def test_invalid_order_raises_an_error_that_names_the_bander(frame):
    with pytest.raises(GinghamError, match="by-totals returned an invalid order of the rows"):
        gingham.band(frame, ByTotals(omitted_row_count=1))
    with pytest.raises(GinghamError, match="by-totals reordered the rows although fixed='rows'"):
        gingham.band(frame, ByTotals(), fixed="rows")


def test_numpy_scalars_in_details_are_saved(frame):
    class WithDetails(ByTotals):
        def order(self, matrix, context):
            context.details["nnz"] = np.int64(matrix.values.sum())
            return super().order(matrix, context)

    directory = gingham.band(frame, WithDetails(), test=None).save("results")
    assert gingham.load(directory).details == {"nnz": frame.to_numpy().sum()}
