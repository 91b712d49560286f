"""Gene set enrichment, against exact hypergeometric sums."""

import gzip
import math
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gingham
from gingham import GinghamError, Matrix
from gingham.gene_sets.enrichment import GeneSetIndex, compute_overlap_p_values
from gingham.gene_sets.gmt import read_gmt
from gingham.gene_sets.settings import GeneSets


def write_gmt(sets, path="sets.gmt"):
    Path(path).write_text(
        "".join("\t".join([name, "pathway", *genes]) + "\n" for name, genes in sets.items())
    )
    return path


def make_random_sets(names, set_count=30):
    rng = np.random.default_rng(0)
    return {f"S{i}": rng.choice(names, 5 + i, replace=False).tolist() for i in range(set_count)}


def compute_exact_tail(overlap, set_size, finding_size, universe_size):
    """Return P(X >= overlap) for a hypergeometric X, in exact integer arithmetic."""
    complement_size = universe_size - set_size
    overlap = max(overlap, finding_size - complement_size)
    term = math.comb(set_size, overlap) * math.comb(complement_size, finding_size - overlap)
    total = 0
    for k in range(overlap, min(set_size, finding_size) + 1):
        total += term
        # This recurrence is much faster than two more binomial coefficients per term.
        term *= (set_size - k) * (finding_size - k)
        term //= (k + 1) * (complement_size - finding_size + k + 1)
    return total / math.comb(universe_size, finding_size)


def adjust_p_values_by_definition(p_values):
    """Return the Benjamini-Hochberg adjustment: the minimum of m p / rank over all larger p."""
    ranked = list(enumerate(sorted(p_values), 1))
    return [
        min(len(p_values) * p / rank for rank, p in ranked if p >= p_value) for p_value in p_values
    ]


def compute_single_enrichment(matrix, sets, finding_indices, **settings):
    """Test one finding, with all rows or columns of `matrix` as the universe."""
    settings = GeneSets(path=write_gmt(sets), **settings)
    set_index = GeneSetIndex.from_settings(settings, matrix, ["rows", "columns"])
    return set_index.compute_enrichment(
        np.arange(len(set_index.identifiers.labels)), {0: np.array(finding_indices)}
    )


@pytest.mark.parametrize("seed", range(5))
def test_p_values_match_exact_sums_in_large_universes(seed):
    rng = np.random.default_rng(seed)
    universe_size = int(rng.integers(5, 20_000))
    finding_size = int(rng.integers(1, universe_size))
    set_sizes = rng.integers(1, universe_size + 1, 40)
    overlaps = rng.integers(
        np.maximum(0, set_sizes + finding_size - universe_size),
        np.minimum(set_sizes, finding_size) + 1,
    )
    # Uniform overlaps are mostly in the extreme tails, so add some from the null distribution.
    null_overlaps = rng.hypergeometric(set_sizes[:10], universe_size - set_sizes[:10], finding_size)
    overlaps, set_sizes = np.r_[overlaps, null_overlaps], np.r_[set_sizes, set_sizes[:10]]
    expected = [
        compute_exact_tail(overlap, set_size, finding_size, universe_size)
        for overlap, set_size in zip(overlaps.tolist(), set_sizes.tolist(), strict=True)
    ]
    actual = compute_overlap_p_values(overlaps, set_sizes, finding_size, universe_size)
    np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-300)
    screened = compute_overlap_p_values(overlaps, set_sizes, finding_size, universe_size, 0.05)
    np.testing.assert_array_equal(np.minimum(screened, 0.05), np.minimum(actual, 0.05))


@pytest.mark.parametrize("finding_size", range(8))
def test_p_values_match_binomial_sums_for_every_feasible_overlap_and_for_duplicates(finding_size):
    pairs = 2 * [
        (overlap, set_size)
        for overlap, set_size in product(range(finding_size + 1), range(1, 8))
        if set_size + finding_size - 7 <= overlap <= set_size
    ]
    expected = [
        sum(
            math.comb(set_size, k) * math.comb(7 - set_size, finding_size - k)
            for k in range(overlap, finding_size + 1)
        )
        / math.comb(7, finding_size)
        for overlap, set_size in pairs
    ]
    actual = compute_overlap_p_values(*np.transpose(pairs), finding_size, 7)
    np.testing.assert_allclose(actual, expected, rtol=1e-12)


def test_bicluster_universe_excludes_rows_dropped_by_preprocessing(planted):
    values = planted.matrix.values.copy()
    planted_rows = np.concatenate([bicluster.rows for bicluster in planted.truth])
    constant_rows = np.setdiff1d(np.arange(300), planted_rows)[:50]
    values[constant_rows] = 1
    matrix = planted.matrix.replace(values=values)
    universe = set(matrix.row_names) - {matrix.row_names[row] for row in constant_rows}
    sets = make_random_sets([*matrix.row_names, "unmeasured1", "unmeasured2"])
    sets["planted"] = [matrix.row_names[row].upper() for row in planted.truth[0].rows]
    settings = {"path": write_gmt(sets), "alpha": 1}
    result = gingham.bicluster(matrix, starts=10, test={"replicates": 19}, gene_sets=settings)

    table = result.enrichment_frame().set_index(["finding", "set_name"])
    restricted_sets = [universe & set(map(str.lower, genes)) for genes in sets.values()]
    assert (result.enrichment.universe, len(result)) == (250, 2)
    for index, bicluster in enumerate(result):
        overlaps = [len(genes & set(bicluster.row_names)) for genes in restricted_sets]
        p_values = [
            compute_exact_tail(overlap, len(genes), len(bicluster.rows), 250)
            for overlap, genes in zip(overlaps, restricted_sets, strict=True)
        ]
        expected = pd.DataFrame(
            {"p_value": p_values, "adjusted_p_value": adjust_p_values_by_definition(p_values)},
            list(sets),
        )
        hits = table.loc[index]
        assert len(hits) == np.count_nonzero(overlaps)
        np.testing.assert_allclose(hits[expected.columns], expected.loc[hits.index])
    levels = ["0.0001", "0.001", "0.005", "0.01", "0.05"]
    assert result.enrichment.share_enriched == dict.fromkeys(levels, 0.5)
    assert gingham.load(result.save("results")).enrichment == result.enrichment
    exported_sets = read_gmt(Path("results/bicluster.biclusters.gmt"))
    assert [gene_set.genes for gene_set in exported_sets] == [
        bicluster.row_names for bicluster in result
    ]


def test_panel_universe_excludes_constant_features(cli):
    samples, truth = gingham.datasets.planted_markers(features=100, markers=5, effect=3)
    frame = pd.DataFrame(samples.values, columns=samples.column_names).assign(
        constant=1, y=truth.labels
    )
    frame.to_csv("t.csv", index=False)
    write_gmt(
        {"markers": [*frame.columns[truth.markers], "constant"], "empty": ["constant", "zzz"]}
    )
    options = "--set", "size=5", "--test", "none", "--gene-sets", "sets.gmt", "--no-report"
    _, stdout, _ = cli("select", "t.csv", "--labels", "y", *options)
    (hit,) = gingham.load("results").enrichment.hits
    assert (hit.set_size, hit.fold) == (5, 20)
    assert hit.adjusted_p_value == pytest.approx(1 / math.comb(100, 5))
    assert "markers pathway (5 of 5 genes" in stdout
    assert len(pd.read_csv("results/select.enrichment.tsv", sep="\t")) == 1


def test_duplicate_probes_count_once_and_protein_groups_match_each_symbol():
    symbols = ["A", "A", "A", "B;C", "D /// E", "", "", "F"]
    matrix = Matrix(np.zeros((8, 2)), row_annotations={"symbol": symbols})
    enrichment = compute_single_enrichment(matrix, {"S": ["A", "C", "E"]}, [0, 1, 2, 3], alpha=1)
    assert (enrichment.annotation, enrichment.universe, enrichment.annotated) == ("symbol", 6, 3)
    hit = enrichment.hits[0]
    assert (hit.members, hit.p_value) == (["A", "B;C"], pytest.approx(0.2))
    assert compute_single_enrichment(matrix.transpose(), {"S": ["A"]}, [0]).axis == "columns"


def test_ensembl_versions_are_ignored_and_set_sizes_are_bounded():
    names = [f"ENSG{index:011}" for index in range(9)]
    matrix = Matrix(np.zeros((9, 2)), [f"{name}.3" for name in names])
    sets = {"one": names[:1], "three": names[:3], "four": names[:4], "all": names}
    enrichment = compute_single_enrichment(
        matrix, sets, [0, 1, 2], min_size=2, max_size=8, correction="bonferroni"
    )
    assert [(hit.set_name, hit.adjusted_p_value) for hit in enrichment.hits] == [
        ("three", pytest.approx(2 / 84))
    ]


def test_false_positive_rate_of_random_findings_is_controlled():
    names, rng = [f"g{index}" for index in range(200)], np.random.default_rng(1)
    settings = GeneSets(path=write_gmt(make_random_sets(names, 60)))
    set_index = GeneSetIndex.from_settings(settings, Matrix(np.zeros((200, 2)), names), ["rows"])
    findings = {index: rng.choice(200, 30, replace=False) for index in range(600)}
    assert 0 < set_index.compute_enrichment(np.arange(200), findings).share_enriched["0.05"] < 0.06


def test_read_gmt_accepts_a_compressed_spreadsheet_export():
    text = 'My sets\t\t\r\nS\t"a, b"\tA\tB\t\t\r\n\r\nT\t"5 prime\tC \r\n'
    Path("sets.gmt.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    assert read_gmt(Path("sets.gmt.gz")) == [("S", "a, b", ["A", "B"]), ("T", '"5 prime', ["C"])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S\tna\tTP53\n", r"none of its genes \(TP53\) is among the data's names \(r0, "),
        ("S,na,r1\n", "separated by tabs"),
        ("S\tna\tr1\nS\tna\tr2\n", "line 2 repeats the set name 'S'"),
    ],
)
def test_invalid_gmt_file_raises_before_the_search(planted, text, message):
    Path("sets.gmt").write_text(text)
    with pytest.raises(GinghamError, match=f"sets.gmt: .*{message}"):
        gingham.bicluster(planted.matrix, gene_sets="sets.gmt", test={"replicates": 10**6})


def test_row_numbers_and_lengths_are_not_matched_as_entrez_ids():
    sets, entrez_ids = {"S": ["1", "2", "3"]}, ["3.0", "1.0", "", "2.0"]
    for matrix in (
        Matrix(np.zeros((4, 2))),
        Matrix(np.zeros((4, 2)), "1234", row_annotations={"Length": ["3", "1", "9", "2"]}),
    ):
        with pytest.raises(GinghamError, match="none of its genes"):
            compute_single_enrichment(matrix, sets, [0])
    annotated_matrix = matrix.replace(row_annotations={"entrez": entrez_ids})
    assert compute_single_enrichment(annotated_matrix, sets, [0]).annotated == 3


def test_gmt_file_without_descriptions_raises(planted):
    Path("sets.gmt").write_text("".join(f"S{i}\tr{i}\tr{i + 9}\n" for i in range(9)))
    with pytest.raises(GinghamError, match="insert a description"):
        gingham.bicluster(planted.matrix, gene_sets="sets.gmt")
