"""Matching and voting in consensus biclustering, and its handling of base methods."""

import numpy as np
import pytest
from pydantic import Field
from scipy import sparse

import gingham
from gingham import Bicluster, GinghamError, s1
from gingham.biclusters.search import BiclusterSearch
from gingham.interfaces import Biclusterer
from gingham.plugins.biclusterers.bimax import Bimax
from gingham.plugins.biclusterers.consensus import Consensus
from gingham.plugins.biclusterers.qubic import Qubic
from support import to_index_lists

NOISE = np.random.default_rng(0).standard_normal((60, 30))
FAST_ISA = {"method": "isa", "starts": 20, "row_threshold": 2, "column_threshold": 1.5}


class FixedBlocks(Biclusterer):
    """A minimal plugin that declares no capabilities."""

    name, summary = "fixed-blocks", "The blocks in spans."

    spans: list[tuple[int, int, int, int]] = Field(
        [(0, 10, 0, 5)], description="Row and column ranges."
    )
    negative_rows: list[int] = Field([], description="The rows of negative weight.")

    def find(self, matrix, context):
        assert isinstance(matrix.values, np.ndarray)
        context.notes.append("Nothing was searched.")
        for rank, (row_start, row_stop, column_start, column_stop) in enumerate(self.spans):
            weights = [-1 if row in self.negative_rows else 1 for row in range(row_start, row_stop)]
            yield Bicluster(
                range(row_start, row_stop),
                range(column_start, column_stop),
                -rank,
                row_weights=weights,
            )


def run_consensus(*spans_by_search, **settings):
    methods = [FixedBlocks(spans=spans) for spans in spans_by_search]
    return gingham.bicluster(NOISE, "consensus", methods=methods, test=None, **settings)


def make_block(row_start, row_stop, column_start, column_stop):
    return list(range(row_start, row_stop)), list(range(column_start, column_stop))


@pytest.mark.parametrize(
    ("majority", "expected"),
    [(0, make_block(0, 14, 0, 7)), (0.5, make_block(1, 12, 0, 6)), (0.9, make_block(2, 10, 1, 5))],
)
def test_rows_and_columns_are_selected_by_majority(majority, expected):
    result = run_consensus([(0, 10, 0, 5)], [(1, 12, 0, 6)], [(2, 14, 1, 7)], majority=majority)
    assert to_index_lists(result) == [expected]
    assert result[0].details == {"votes": 3, "methods": ["fixed-blocks"]}


def test_weights_are_vote_fractions():
    (bicluster,) = run_consensus([(0, 10, 0, 5)], [(0, 11, 0, 6)], [(0, 11, 0, 6)])
    assert bicluster.row_weights == pytest.approx([1] * 10 + [2 / 3])
    assert bicluster.column_weights == pytest.approx([1] * 5 + [2 / 3])


def test_opposite_sign_conventions_are_aligned():
    methods = [FixedBlocks(negative_rows=range(3)), FixedBlocks(negative_rows=range(3, 10))]
    (bicluster,) = gingham.bicluster(NOISE, "consensus", methods=methods, test=None)
    assert bicluster.row_weights.tolist() == [-1] * 3 + [1] * 7


@pytest.mark.parametrize(("at_least", "count"), [(1, 3), (None, 2), (3, 1)])
def test_at_least_sets_minimum_vote_count(at_least, count):
    spans = [(0, 10, 0, 5), (20, 30, 10, 15), (40, 50, 20, 25)]
    result = run_consensus(spans, spans[:2], spans[:1], at_least=at_least)
    assert sorted(to_index_lists(result)) == [make_block(*span) for span in spans[:count]]


def test_search_has_one_vote_per_group():
    assert not run_consensus([(0, 10, 0, 5), (0, 11, 0, 5)], [(20, 30, 10, 15)])
    assert not run_consensus([], [])


def test_versions_must_meet_min_similarity_and_top():
    spans_by_search = [(0, 10, 0, 6)], [(20, 30, 10, 15), (0, 10, 0, 3)]
    assert to_index_lists(run_consensus(*spans_by_search, min_similarity=0.5)) == [
        make_block(0, 10, 0, 3)
    ]
    assert not run_consensus(*spans_by_search, min_similarity=0.51)
    assert not run_consensus(*spans_by_search, top=1)


def test_base_methods_by_name_mapping_and_instance_recover_planted_blocks(planted):
    methods = ["bimax", FAST_ISA, Qubic(seeds=10)]
    result = gingham.bicluster(
        planted.matrix, "consensus", methods=methods, test={"replicates": 19}
    )
    assert min(s1(planted.truth, result), s1(result, planted.truth)) >= 0.9
    assert sorted(result[0].details["methods"]) == ["bimax", "isa", "qubic"]


def test_recorded_seed_reproduces_each_search():
    result = gingham.bicluster(NOISE, "consensus", methods=FAST_ISA, repeats=3, test=None)
    searches = result.details["searches"]
    assert len({record["seed"] for record in searches}) == 3
    for record in searches:
        standalone = gingham.bicluster(NOISE, FAST_ISA, seed=record["seed"], test=None)
        assert (len(standalone), standalone.details) == (record["candidates"], record["details"])


def test_notes_are_deduplicated_and_prefixed_with_method_name():
    assert run_consensus([], []).notes.count("fixed-blocks: Nothing was searched.") == 1


def test_registered_plugin_resolves_by_name_after_spec_round_trip():
    gingham.register(FixedBlocks)
    method = Consensus(
        methods=["fixed-blocks", {"method": "fixed-blocks", "spans": [[0, 9, 0, 5]]}]
    )
    result = gingham.bicluster(NOISE, method.to_spec(), test=None)
    assert to_index_lists(result) == [make_block(0, 9, 0, 5)]


def test_consensus_can_be_nested():
    methods = [Consensus(methods=FixedBlocks(), repeats=2), FixedBlocks()]
    (bicluster,) = gingham.bicluster(NOISE, "consensus", methods=methods, test=None)
    assert bicluster.details == {"votes": 2, "methods": ["consensus", "fixed-blocks"]}


def test_inherits_capability_limits_of_base_methods(mock_cupy):
    method = Consensus(methods=[FAST_ISA, FixedBlocks()])
    result = gingham.bicluster(sparse.csr_array(NOISE), method, test=None, backend="cupy")
    assert result.backend == "numpy"
    assert "fixed-blocks has no GPU path, so this analysis ran on the CPU." in result.notes
    incomplete_values = np.where(NOISE > 2, np.nan, NOISE)
    with pytest.raises(GinghamError, match="fixed-blocks does not accept missing values"):
        gingham.bicluster(incomplete_values, method)
    with pytest.raises(GinghamError, match="fixed-blocks does not accept missing values"):
        gingham.compare(incomplete_values, methods=["qubic", method])


def test_thread_safety_requires_all_base_methods_to_be_thread_safe():
    thread_safe_method, thread_unsafe_method = (
        BiclusterSearch.from_matrix(
            Consensus(methods=["qubic", base_method]), gingham.Matrix(NOISE), 0, []
        )
        for base_method in ("bimax", FixedBlocks())
    )
    assert (thread_safe_method.thread_safe, thread_unsafe_method.thread_safe) == (True, False)


def test_invalid_result_error_names_base_method():
    with pytest.raises(GinghamError, match="fixed-blocks returned a bicluster with"):
        run_consensus([(0, 10, 0, 5)], [(0, 99, 0, 5)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": ["isa"]}, "methods x repeats is 1"),
        (
            {"methods": ["isa", "qubic"], "at_least": 3},
            "at_least=3 exceeds the 2 searches; lower it",
        ),
        ({"methods": ["isa", "qubik"]}, "qubik"),
        ({"methods": {"a": "isa", "b": "qubic"}}, "a list of methods, and not a mapping"),
        ({"methods": ["isa", Bimax(min_rows=99)]}, "bimax: min_rows is 99"),
    ],
)
def test_invalid_settings_raise(settings, message):
    with pytest.raises(GinghamError, match=message):
        gingham.bicluster(NOISE, "consensus", **settings)


def test_repeats_of_one_method_keep_its_score():
    data = gingham.datasets.coherent_biclusters(rows=200, columns=30, blocks=1)
    result = gingham.bicluster(
        data.matrix, "consensus", methods="cheng-church", repeats=2, test=None
    )
    assert s1(data.truth, result[:1]) > 0.9
    assert result[0].score > 100
