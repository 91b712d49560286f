import csv
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gingham
from gingham import GinghamError, Matrix
from gingham.biclusters.result import BiclusterResult
from support import to_index_lists

FAST_SETTINGS = {"starts": 20, "test": {"replicates": 19}}
ANALYSIS = {"bicluster": {"method": "isa", "starts": 20}, "test": {"replicates": 19}}


@pytest.fixture(scope="module")
def result(planted):
    return gingham.bicluster(planted.matrix, **FAST_SETTINGS)


def read_files(directory):
    files = filter(Path.is_file, Path(directory).rglob("*"))
    return {path.name: path.read_bytes() for path in files}


def test_result_lists_significant_biclusters_best_first(result):
    assert len(result.candidates) > len(result) == 2
    assert [bicluster.score for bicluster in result.candidates] == sorted(
        bicluster.score for bicluster in result.candidates
    )[::-1]
    assert result[0].row_names == [f"r{row}" for row in result[0].rows]
    assert result.to_frame()["p_value"].tolist() == [0.05, 0.05]
    assert len(result.to_frame(candidates=True)) == len(result.candidates)
    assert repr(result).startswith("<BiclusterResult: 2 of ")


def test_untested_result_lists_all_candidates(planted, result):
    untested = gingham.bicluster(planted.matrix, starts=20, test=None)
    assert to_index_lists(untested) == to_index_lists(result.candidates)
    assert {bicluster.p_value for bicluster in untested} == {None}


def test_save_and_load_round_trip(result):
    loaded = gingham.load(result.save("out"))
    assert loaded.to_frame(candidates=True).equals(result.to_frame(candidates=True))
    assert to_index_lists(loaded.candidates) == to_index_lists(result.candidates)
    np.testing.assert_array_equal(loaded[0].row_weights, result[0].row_weights)
    assert (loaded.test, loaded.provenance) == (result.test, result.provenance)
    assert read_files(loaded.save("again")) == read_files("out")


def test_result_json_has_the_documented_names(result, planted):
    saved = json.loads((result.save("out") / "result.json").read_text())
    first_entry = saved["analyses"]["bicluster"]["biclusters"][0]
    assert saved["format"] == 1
    for name in ("row_names", "column_names", "score", "p_value"):
        assert first_entry[name] == getattr(result[0], name)
    provenance = saved["provenance"]
    assert provenance["inputs"]["bicluster"]["sha256"] == planted.matrix.compute_sha256()
    assert provenance["versions"]["numpy"] == np.__version__
    assert (provenance["backend"], provenance["seed"]) == ("numpy", 0)
    assert "Besag" in provenance["citations"][1]


def test_empty_result_is_saved_and_plotted(planted):
    empty_result = gingham.bicluster(planted.matrix, row_threshold=100, starts=2)
    loaded = gingham.load(empty_result.save("out"))
    assert (loaded.candidates, loaded.test.null_scores) == ([], [-np.inf] * 5)
    assert loaded.to_frame().empty
    assert loaded.plot().axes[0].get_title() == "No bicluster passes"


def test_saved_spec_repeats_the_run(table):
    first_run = gingham.run({"input": table, "seed": 4, "analyses": {"a": ANALYSIS, "b": ANALYSIS}})
    repeated_run = gingham.run("results/spec.yaml", out="again")
    assert repeated_run.to_frame().equals(first_run.to_frame())
    assert read_files("again")["spec.yaml"] == read_files("results")["spec.yaml"]
    assert b"max_iterations: 100" in read_files("again")["spec.yaml"]
    assert list(gingham.load("again")) == ["a", "b"]


def test_spec_of_in_memory_data_is_not_repeatable(result):
    with pytest.raises(GinghamError, match=r"cannot be repeated.*in memory"):
        gingham.run(result.save("out") / "spec.yaml")


def test_existing_result_is_renamed_not_overwritten(result):
    (result.save("out") / "my notes.txt").write_text("mine")
    earlier_files = read_files("out")
    result.save("out")
    result.save("out")
    assert read_files("out.1") == earlier_files
    assert read_files("out.2") == read_files("out")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", ["writing", "renaming"])
def test_failed_save_leaves_only_the_existing_result(result, monkeypatch, step, failure):
    original_files = read_files(result.save("out"))
    write, rename = BiclusterResult.write, Path.rename

    def write_then_raise_error(*arguments):
        write(*arguments)
        raise failure

    def fail_to_rename_partial_directory(path, target):
        if path.suffix == ".partial":
            raise failure
        return rename(path, target)

    patch = (
        (BiclusterResult, "write", write_then_raise_error),
        (Path, "rename", fail_to_rename_partial_directory),
    )
    monkeypatch.setattr(*patch[step == "renaming"])
    with pytest.raises((GinghamError, KeyboardInterrupt)):
        result.save("out")
    assert [path.name for path in Path().iterdir()] == ["out"]
    assert read_files("out") == original_files


@pytest.mark.parametrize("out", ["mine", "mine/thesis.txt", "mine/thesis.txt/below", "."])
def test_unrelated_files_are_never_replaced(result, out):
    Path("mine").mkdir()
    Path("mine/thesis.txt").write_text("years of work")
    with pytest.raises(GinghamError, match="choose another output directory"):
        result.save(out)
    assert read_files("mine") == {"thesis.txt": b"years of work"}


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 2}', "upgrade gingham"), ('{"form', "corrupt")]
)
def test_newer_or_corrupt_directory_raises(result, text, message):
    (result.save("out") / "result.json").write_text(text)
    with pytest.raises(GinghamError, match=message):
        gingham.load("out")


def test_names_are_not_interpreted_as_formulas_paths_or_math(planted):
    names = [f"=1+{row}\t$x_$" for row in range(300)]
    source = {"data": Matrix(planted.matrix.values, names)}
    gingham.run({"input": source, "analyses": {"../x": ANALYSIS, "X": ANALYSIS}})
    assert [path.name for path in Path().iterdir()] == ["results"]
    with Path("results/x.members.tsv").open(newline="") as file:
        first_entry = next(csv.DictReader(file, delimiter="\t"))
    loaded = gingham.load("results")["../x"]
    assert (
        first_entry["name"]
        == "'" + loaded[0].row_names[0]
        == "'" + names[int(first_entry["position"])]
    )
    assert r"\t$x_$" in loaded.plot(0).axes[0].get_yticklabels()[0].get_text()


def test_heat_map_of_a_submatrix_outlines_the_bicluster():
    matrix, _ = gingham.datasets.planted_biclusters(rows=7000, columns=60, blocks=1, shifts=[4])
    large_result = gingham.bicluster(matrix, starts=40, test=None)
    axes = large_result.plot(0).axes[0]
    image, outline = axes.images[0].get_array(), axes.patches[0]
    assert (outline.get_height(), outline.get_width()) == large_result[0].shape
    assert image[: outline.get_height(), : outline.get_width()].mean() > 3
    assert abs(image[outline.get_height() :].mean()) < 0.2
    assert len(large_result.submatrix.rows) <= 3000
    assert len(large_result.plot().axes) == 9 + 1
    plt.close("all")
