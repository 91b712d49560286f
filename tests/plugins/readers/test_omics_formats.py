import gzip
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import contingency

import gingham
from gingham import GinghamError
from support import ROOT, get_shared_path
from support.forms import format_table, parse_spreadsheet_value, write_workbook

GCT = "#1.2\n2,6\nName,Description,a,b,c,d,e,f\n7,na,1,2,1,8,9,8\n8,5,3,,4,3,4,3\n"
GCT = GCT.replace(",", "\t")


def read_file(text, name, **options):
    Path(name).write_text(text)
    return gingham.read(name, **options)


@pytest.mark.parametrize("name", ["t.gct", "t.gct.txt"])
@pytest.mark.parametrize(
    "text", [GCT, GCT.replace("2\n2\t6\n", "2" + "\t" * 7 + "\n2\t6" + "\t" * 6 + "\n")]
)
def test_gct_1_2_is_read_with_any_extension_and_padding(text, name):
    matrix = read_file(text, name)
    assert (matrix.row_names, matrix.row_annotations) == (["7", "8"], {"Description": ["na", "5"]})
    np.testing.assert_array_equal(matrix.values, [[1, 2, 1, 8, 9, 8], [3, np.nan, 4, 3, 4, 3]])


def test_gct_1_3_metadata_becomes_annotations():
    matrix = read_file(
        "#1.3\n2\t2\t1\t2\nid\tgc\ta\tb\ndose\tna\t1\t5\nsex\tna\tf\tm\ng\t0.4\t1\t2\nh\t0.5\t3\t4\n",
        "t.gct",
    )
    assert matrix.values.tolist() == [[1, 2], [3, 4]]
    assert matrix.column_annotations == {"dose": ["1", "5"], "sex": ["f", "m"]}


@pytest.mark.parametrize("labels", ["0 0 0 1 1 1", "WT WT WT MUT MUT MUT", "x\tx\tx\ty\ty\ty"])
def test_cls_file_labels_the_columns(labels):
    Path("t.gct").write_text(GCT)
    Path("t.cls").write_text(f"6 2 1\n#WT MUT\n{labels}\n")
    panel = gingham.select("t.gct", "t.cls", size=1, test=None, evaluate=None)
    assert (panel.feature_names, panel.higher_in) == (["7"], ["MUT"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("6 2 1\n# WT MUT\n1 1 1 0 0 0", "programs disagree on whether it means WT"),
        ("6 2 1\n# WT MUT\n0 0 0 1 1", "declares 6 labels, but there are 5"),
        ("#numeric\n#dose\n1 2 3 4 5 6", "continuous"),
    ],
)
def test_ambiguous_or_invalid_cls_file_is_rejected(text, message):
    Path("t.gct").write_text(GCT)
    Path("t.cls").write_text(text)
    with pytest.raises(GinghamError, match=f"t.cls: .*{message}"):
        gingham.select("t.gct", "t.cls")


GEO = """!Series_title\t"A study"

!Sample_title\t"one"\t"two"
!Sample_characteristics_ch1\t"age: 5"\t"state: ill: very"
!Sample_characteristics_ch1\t"state: well"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"1_at"\t1.5\tnull
"2_at"\t2\t3
!series_matrix_table_end
"""


def test_geo_characteristics_are_keyed_per_field():
    matrix = read_file(GEO, "renamed.txt")
    np.testing.assert_array_equal(matrix.values, [[1.5, np.nan], [2, 3]])
    expected = {"title": ["one", "two"], "age": ["5", ""], "state": ["well", "ill: very"]}
    assert matrix.column_annotations == expected
    with pytest.raises(GinghamError, match="line 9 has 2 fields"):
        read_file(GEO.replace("\t2\t3", "\t2"), "t.txt")
    with pytest.raises(GinghamError, match="supplementary"):
        read_file(GEO.replace('"1_at"\t1.5\tnull\n"2_at"\t2\t3\n', ""), "t.txt")


def test_real_series_matrix_matches_pandas():
    path = get_shared_path("data/formats/GSE285754_series_matrix.txt.gz")
    matrix, frame = gingham.read(path), pd.read_csv(path, sep="\t", comment="!", index_col=0)
    assert (matrix.shape, matrix.column_names) == ((757, 18), list(frame.columns))
    np.testing.assert_array_equal(matrix.values, frame)
    panel = gingham.select(path, "ev treatment", test=None, evaluate=None)
    assert (panel.classes, panel.class_counts, len(panel.input_names)) == (
        ["No", "Yes"],
        [8, 10],
        757,
    )


@pytest.mark.parametrize(
    ("name", "id_column", "column_pattern", "shape"),
    [
        ("maxquant_proteinGroups.txt", "Protein IDs", "^LFQ intensity ", (773, 10)),
        ("diann_tiny.pg_matrix.tsv", "Protein.Group", r"^(?=S\d)", (10, 20)),
        ("fragpipe_combined_proteins.tsv", "Protein", " Razor Intensity$", (10, 20)),
    ],
)
@pytest.mark.parametrize("form", ["as written", "csv", "decimal commas", "utf-16", "xlsx"])
def test_real_protein_tables_match_pandas(name, id_column, column_pattern, shape, form):
    path = get_shared_path(f"data/formats/{name}")
    source_frame = pd.read_csv(path, sep="\t")
    if form == "xlsx":
        # The length limit of a spreadsheet cell.
        source_frame[id_column] = source_frame[id_column].str[:32_767]
        rows = (
            source_frame.astype(object)
            .where(source_frame.notna(), "")
            .astype(str)
            .map(lambda value: parse_spreadsheet_value(value[:200]))
            .to_numpy()
        )
        rows[:, list(source_frame).index(id_column)] = source_frame[id_column]
        sheet_rows = [[None if value != value else value for value in row] for row in rows.tolist()]
        path = write_workbook("t.xlsx", proteins=[list(source_frame), *sheet_rows])
    elif form != "as written":
        options = {"decimal commas": {"sep": ";", "decimal": ","}, "utf-16": {"encoding": form}}
        source_frame.to_csv(path := "t.csv", index=False, **options.get(form, {}))
    is_flagged = (
        source_frame.filter(["Reverse", "Potential contaminant", "Only identified by site"]) == "+"
    )
    frame = (
        source_frame[~is_flagged.any(axis=1)]
        .set_index(id_column)
        .filter(regex=column_pattern)
        .replace(0, np.nan)
    )
    matrix = gingham.read(path)
    groups = matrix.row_annotations.get(id_column, matrix.row_names)
    assert (matrix.shape, groups) == (shape, list(frame.index))
    assert all(map(str.startswith, groups, matrix.row_names))
    assert matrix.column_names == list(frame.columns.str.replace(column_pattern, "", regex=True))
    np.testing.assert_allclose(matrix.values, frame, rtol=1e-14)


def test_fragpipe_prefers_maxlfq_and_drops_decoys_and_contaminants():
    quantities = ["Spectral Count", "Intensity", "Unique Intensity", "MaxLFQ Intensity"]
    header = [
        "Protein",
        "Protein ID",
        "Entry Name",
        *(f"{sample} {quantity}" for quantity in quantities for sample in "ab"),
    ]
    rows = [[name, "P", "E", *range(1, 9)] for name in ("sp|P1", "rev_sp|P2", "contam_sp|P3")]
    matrix = read_file(format_table([header, *rows], "\t"), "t.tsv")
    assert (matrix.row_names, matrix.values.tolist()) == (["sp|P1"], [[7, 8]])
    assert gingham.read("t.tsv", reader={"intensity": "intensity"}).values.tolist() == [[3, 4]]


def test_dia_nn_runs_are_named_by_file_stem():
    header = ["Protein.Group", "Protein.Names", "Genes", "N.Sequences", "N.Proteotypic.Sequences"]
    rows = [[*header, r"D:\runs\a.raw", "/runs/b.d"], ["P1", "A", "G", 3, 2, 10, 0]]
    matrix = read_file(format_table([*rows, ["Cont_P2", "B", "H", 1, 1, 5, 5]], "\t"), "t.tsv")
    assert (matrix.row_names, matrix.column_names, matrix.missing_count) == (["P1"], ["a", "b"], 1)


@pytest.fixture
def proteins():
    rng = np.random.default_rng(0)
    values = np.round(2 ** rng.normal(22, 1, (30, 12)))
    values[0, :7] = values[1, :2] = 0
    names = [f"s{index}" for index in range(12)]
    rows = [[f"P{index}", *row] for index, row in enumerate(values.astype(int))]
    header = ["Protein IDs", *(f"LFQ intensity {name}" for name in names)]
    Path("proteinGroups.txt").write_text(format_table([header, *rows], "\t"))
    return np.log2(np.where(values > 0, values, np.nan)), dict(zip(names, "ab" * 6, strict=True))


def test_protein_defaults_log_filter_and_impute_per_protein(proteins):
    expected = proteins[0][1:]
    expected[0, :2] = np.nanmedian(expected[0])
    for data in ("proteinGroups.txt", gingham.read("proteinGroups.txt")):
        result = gingham.bicluster(data, starts=1, test=None)
        np.testing.assert_allclose(result.submatrix.values, expected, rtol=1e-6)
        assert "missing-filter kept 29 of 30 features." in result.notes
    assert gingham.bicluster(data, starts=1, test=None, prepare=[]).submatrix.values[5, 5] > 1e5


def test_protein_defaults_run_within_folds_and_are_recorded(proteins):
    panel = gingham.select("proteinGroups.txt", proteins[1], size=30, test=None)
    assert sorted(panel.features) == list(range(1, 30))
    panel.save("results")
    steps = yaml.safe_load(Path("results/spec.yaml").read_text())["analyses"]["select"]["prepare"]
    assert [step["method"] for step in steps] == ["log2", "missing-filter", "impute"]
    assert steps[2]["using"] == "minimum"
    assert gingham.run("results/spec.yaml")["select"].performance == panel.performance
    assert len(panel.predict("proteinGroups.txt")) == 12


def test_codon_pairs_match_reference_counts_and_scipy_residuals():
    rng = np.random.default_rng(0)
    sense_codons = [a + b + c for a in "ACG" for b in "ACGT" for c in "ACGT"]
    genes = [["ATG", *rng.choice([*sense_codons, "ANA"], 300), "TAA"] for _ in range(20)]
    expected = Counter(
        (gene[index], gene[index + 1]) for gene in genes for index in range(len(gene) - 1)
    )
    text = "".join(
        f">g{index} a gene\n{''.join(gene[:9])}\n{''.join(gene[9:]).lower()}\n"
        for index, gene in enumerate(genes)
    )
    text += ">broken\nATGTAAAAATAA\n>partial\nATGAA\n"
    counts = read_file(text, "t.fa", reader={"values": "counts"})
    codons = [name.replace("U", "T") for name in counts.row_names]
    assert counts.values.tolist() == [[expected[a, b] for b in codons] for a in codons]
    assert "broken, partial" in counts.notes[-1]
    observed = counts.values[:48, :49]
    expected_counts = contingency.expected_freq(observed)
    row_fractions, column_fractions = (
        margin / observed.sum() for margin in contingency.margins(observed)
    )
    residuals = gingham.read("t.fa").values
    np.testing.assert_allclose(
        residuals[:48, :49],
        (observed - expected_counts)
        / np.sqrt(expected_counts * (1 - row_fractions) * (1 - column_fractions)),
    )
    assert not residuals[48:].any()


@pytest.mark.parametrize(
    ("text", "message"),
    [(">p\nMKVLE\n", "'p' contains 'L'.*not proteins"), (">chr1\nAAATAAAAAC\n", "not a genome")],
)
def test_non_coding_sequences_are_rejected(text, message):
    with pytest.raises(GinghamError, match=message):
        read_file(text, "t.fasta")


@pytest.mark.parametrize(("values", "tolerance"), [("counts", 0), ("residuals", 1e-6)])
def test_yeast_codon_pairs_match_the_reference_matrix(values, tolerance):
    matrix = gingham.read(
        get_shared_path("data/bicluster/scer_cds.fasta.gz"), reader={"values": values}
    )
    path = get_shared_path(f"data/bicluster/codon_pair_{values}_64x64.tsv")
    frame = pd.read_csv(path, sep="\t", index_col=0)
    assert (matrix.row_names, matrix.column_names) == (list(frame.index), list(frame.columns))
    np.testing.assert_allclose(matrix.values, frame, rtol=0, atol=tolerance)


def test_codon_example_spec_recovers_the_published_patterns():
    spec = yaml.safe_load((ROOT / "examples/codons.yaml").read_text())
    spec |= {
        "input": {"path": get_shared_path("data/bicluster/scer_cds.fasta.gz")},
        "report": False,
    }
    result = gingham.run(spec)["preferred"]

    def format_pattern(bicluster):
        last = Counter(name[2] for name in bicluster.row_names).most_common(1)[0][0]
        first = Counter(name[0] for name in bicluster.column_names).most_common(1)[0][0]
        return f"NN{last}-{first}NN"

    assert {"NNC-ANN", "NNU-GNN"} <= set(map(format_pattern, result))


def test_format_is_detected_in_gzipped_utf16():
    Path("t.txt.gz").write_bytes(gzip.compress(GCT.encode("utf-16")))
    assert gingham.read("t.txt.gz").shape == (2, 6)


@pytest.mark.parametrize(
    ("header", "samples"),
    [
        ("Protein IDs,Intensity L,Intensity H,Intensity A,Intensity L A,Intensity H A", "L A,H A"),
        ("Protein,Peptides,Score,id,LFQ intensity a,LFQ intensity b", "a,b"),
        ("Protein.IDs,Peptides,Score,Intensity.a,LFQ.intensity.a,LFQ.intensity.b", "a,b"),
        ("Protein.Group,Protein.Names,log2FC,pvalue,a,b", "a,b"),
    ],
)
def test_edited_protein_tables_are_recognized(header, samples):
    matrix = read_file(f"{header}\nP1,1,2,3,400,0\nREV__P2,1,2,3,4,5\n", "t.csv")
    assert (matrix.column_names, matrix.row_names) == (samples.split(","), ["P1"])
    np.testing.assert_array_equal(matrix.values, [[400, np.nan]])


def test_perseus_export_is_not_log_transformed_twice():
    rows = "".join(f"{20 + index},{25 - index},{index * index},P{index}\n" for index in range(1, 5))
    header = "LFQ intensity a,LFQ intensity b,LFQ intensity c,T: Protein IDs\n#!{Type}E,E,E,T\n"
    matrix = read_file(header + rows, "t.csv")
    assert matrix.row_names == ["P1", "P2", "P3", "P4"]
    result = gingham.bicluster(matrix, starts=1, test=None)
    np.testing.assert_array_equal(result.submatrix.values, matrix.values)


def test_truncated_protein_table_is_rejected():
    text = "Protein.Group\tProtein.Names\ta\tb\tc\nP1\tA\t10\nP2\tB\t20\t30\t40\n"
    assert read_file(text, "t.tsv").missing_count == 2
    with pytest.raises(GinghamError, match=r"line 3 has 4 fields.*truncated"):
        read_file(text[:-5], "t.tsv")


def test_prediction_rejects_a_different_intensity_type(proteins):
    panel = gingham.select("proteinGroups.txt", proteins[1], test=None, evaluate=None)
    Path("raw.txt").write_text(Path("proteinGroups.txt").read_text().replace("LFQ i", "I"))
    with pytest.raises(GinghamError, match=r"trained on .*LFQ.*data contains .*\(Intensity\)"):
        panel.predict("raw.txt")


def test_prediction_accepts_numeric_feature_names():
    Path("t.gct").write_text(GCT)
    panel = gingham.select("t.gct", list("aaabbb"), size=1, test=None, evaluate=None)
    assert panel.predict("t.gct").tolist() == list("aaabbb")
