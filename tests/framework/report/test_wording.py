"""The wording of the report does not overstate the result."""

import numpy as np
import pytest

import gingham
from gingham import Bicluster
from gingham.interfaces import Biclusterer
from gingham.registry import get_catalog
from support.reports import FAST_TEST_SETTINGS, Page, make_three_analysis_spec

SMALL_SEARCH = {"starts": 20, "test": FAST_TEST_SETTINGS}


@pytest.fixture
def markers():
    samples, truth = gingham.datasets.planted_markers(samples=[20, 20], features=50, effect=3)
    return samples, np.asarray(truth.labels)


@pytest.fixture
def band():
    return make_three_analysis_spec()["analyses"]["band"]["input"]["data"]


@pytest.mark.parametrize("name", ["blocks", "band", "panel"])
def test_overview_states_the_verdict_and_the_null_model(standard_run, name):
    result = standard_run[name]
    page = Page.from_result(result).text
    overview = page.partition("Input data")[0]
    assert "Statistically significant" in overview
    assert f"compared with {result.test.description}." in overview
    assert "p = 0.05, and a p-value of 0.05 or less is significant" in overview
    assert "smallest p-value possible" in overview
    assert result.provenance.inputs[name].format_description() in page
    assert all(note in page for note in result.notes)


def test_noise_is_reported_as_not_significant():
    noise = np.random.default_rng(2).normal(size=(80, 30))
    results = {
        "No bicluster is significant": gingham.bicluster(noise, **SMALL_SEARCH),
        "No bicluster was found": gingham.bicluster(noise, row_threshold=100),
        "found no significant order": gingham.band(noise > 0.5, test=FAST_TEST_SETTINGS),
        "does not distinguish class 1 from class 0": gingham.select(
            noise, [0, 1] * 40, test=FAST_TEST_SETTINGS
        ),
    }
    for headline, result in results.items():
        page = Page.from_result(result).text
        assert headline in page
        assert "Not significant" in page
        assert "Statistically significant" not in page
        assert "smallest p-value possible" not in page


def test_untested_result_is_labeled(planted, band, markers):
    for result in (
        gingham.bicluster(planted.matrix, starts=20, test=None),
        gingham.band(band, test=None),
        gingham.select(*markers, test=None, evaluate=None),
    ):
        page = Page.from_result(result).text
        assert "Not tested" in page
        assert "Significance was not tested." in page
        assert "Statistically significant" not in page
    assert "its predictive performance is unknown" in page


def test_uncorrected_test_is_not_reported_as_significant(planted, band):
    for result in (
        gingham.bicluster(planted.matrix, starts=20, test="density"),
        gingham.band(band, test="normal-curve"),
    ):
        page = Page.from_result(result).text
        assert "may be due to chance" in page
        assert "Passes a test that random data can also pass" in page
        assert "found in noise can be significant too" in page
        assert "Statistically significant" not in page
    assert "Significant at 2 SD: yes" in page


def test_seriation_report_and_summary_have_the_same_caveat(standard_run):
    (caveat,) = standard_run["band"].list_caveats()
    assert caveat in standard_run["band"].summary()
    assert caveat in Page.from_result(standard_run["band"]).text


def test_label_leakage_qualifies_the_verdict(markers):
    samples, labels = markers
    panel = gingham.select(
        np.c_[samples.values, labels == labels[0]], labels, keep=["*"], test=FAST_TEST_SETTINGS
    )
    overview = Page.from_result(panel).text.partition("Input data")[0]
    assert panel.warning in overview
    assert "Statistically significant, but a feature duplicates the labels" in overview


@pytest.mark.parametrize(("swap_count", "is_confounded"), [(2, True), (10, False)])
@pytest.mark.parametrize("adjust", [False, True])
def test_batch_confounding_qualifies_the_verdict_of_an_unadjusted_panel(
    markers, swap_count, is_confounded, adjust
):
    samples, labels = markers
    batches = labels == labels[0]
    for indices in (np.flatnonzero(batches), np.flatnonzero(~batches)):
        batches[indices[:swap_count]] ^= True
    panel = gingham.select(
        samples, labels, batches=batches, evaluate={"adjust": adjust}, test=FAST_TEST_SETTINGS
    )
    page = Page.from_result(panel).text
    batch_accuracy = panel.batch_baseline["balanced_accuracy"]
    assert f"batch yields a balanced accuracy of {batch_accuracy:.0%}" in page
    assert ("not clearly better than that" in page) == (is_confounded and not adjust)


def test_methods_paragraph_has_resolved_parameters_and_numbered_citations(planted):
    result = gingham.bicluster(
        planted.matrix, "isa-median", starts=21, seed=5, test=FAST_TEST_SETTINGS
    )
    methods = Page.from_result(result).text.partition("A matrix of 300 rows and 60 columns")[2]
    for phrase in (
        "random seed 5",
        "“isa-median” [1] (ISA on medians",
        "starts = 21",
        "Its null model was “within-rows” (shuffle each row independently)",
        "“permutation” [2]",
        "References " + "".join(result.provenance.citations),
    ):
        assert phrase in methods


class Corner(Biclusterer):
    name = "corner"
    summary = "Take the top left corner."
    citation = "Example Consortium (2001). Corners."
    side: int = 4

    def find(self, matrix, context):
        return [Bicluster(range(self.side), range(self.side))]


def test_methods_paragraph_uses_the_summary_and_citation_of_a_plugin(planted, monkeypatch):
    result = gingham.bicluster(planted.matrix, Corner(), test=None)
    uninstalled_text = Page.from_result(result).text
    assert "“corner”, with side = 4." in uninstalled_text
    assert Corner.citation in uninstalled_text
    entry = type(get_catalog().entries[0])("corner", "biclusterer", Corner.summary, "mine", Corner)
    monkeypatch.setattr(get_catalog(), "entries", [*get_catalog().entries, entry])
    assert (
        "“corner” [1] (take the top left corner), with side = 4." in Page.from_result(result).text
    )


def test_gene_sets_appear_with_the_results_and_in_the_methods(tmp_path):
    genes = {axis: "\t".join(f"{axis}{i}" for i in range(13)) for axis in "gc"}
    background_genes = "\t".join(f"{axis}{i}" for axis in "gc" for i in range(60, 120))
    spec = make_three_analysis_spec()
    for name, axis in (("blocks", "g"), ("panel", "c")):
        (tmp_path / f"{axis}.gmt").write_text(
            f"SET{axis}\tplanted\t{genes[axis]}\nrest\t\t{background_genes}"
        )
        spec["analyses"][name]["gene_sets"] = f"{axis}.gmt"
    page = Page.from_result(gingham.run(spec)).text
    assert "Most enriched gene sets: SETg planted (13 of 13 genes" in page
    assert "Most enriched sets: SETc planted (13 of 13 genes" in page
    assert "Percentage of biclusters with an enriched set" in page
    assert page.count("was assessed with the hypergeometric test") == 2
