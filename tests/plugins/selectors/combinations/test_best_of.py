"""Model selection by best-of, and the absence of selection bias."""

import numpy as np
import pytest

import gingham
from support.selection import (
    FixedOrderSelector,
    make_marker_data,
    make_xor_data,
    select_without_evaluation,
)


def test_best_of_selects_relieff_for_interacting_markers():
    settings = {"selectors": ["anova", "relieff"], "test": None}
    values, labels, markers = make_xor_data()
    result = gingham.select(values, labels, "best-of", evaluate={"classifier": "knn"}, **settings)
    assert result.details["best_of"]["method"] == "relieff"
    assert set(result.features) == set(markers)
    assert result.performance["balanced_accuracy"] > 0.9
    assert "method and size chosen by 5 inner folds" in result.evaluation


def test_best_of_is_unbiased_on_noise_unlike_the_top_method_of_a_comparison():
    selectors = [FixedOrderSelector(order=[index, index + 1]) for index in range(0, 16, 2)]
    nested_results, post_hoc_results = [], []
    for seed in range(12):
        values, labels, _ = make_marker_data(feature_count=16, marker_count=0, seed=seed)
        settings = {"evaluate": {"sizes": [2], "inner": 3}, "test": None}
        nested_results.append(
            gingham.select(values, labels, "best-of", selectors=selectors, **settings)
        )
        comparison = gingham.compare(values, labels, selectors, **settings)
        post_hoc_results.append(comparison[comparison.best])
    assert np.mean([result.score for result in nested_results]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([result.score for result in post_hoc_results]) > 0.58


def test_saved_spec_reproduces_a_chain_that_ends_in_best_of():
    select = {"method": "chain", "steps": [{"method": "anova", "size": 30}]}
    select["steps"].append({"method": "best-of", "selectors": ["mrmr", "pls"]})
    source = {"generator": {"method": "planted-markers", "features": 80}, "labels": "class"}
    analysis = {"select": select, "evaluate": {"sizes": [3, 7]}, "test": None}
    first_result = gingham.run({"input": source, "analyses": {"a": analysis}})["a"]
    second_result = gingham.run("results/spec.yaml")["a"]
    assert len(first_result.features) in (3, 7)
    assert (first_result.feature_names, first_result.performance) == (
        second_result.feature_names,
        second_result.performance,
    )


@pytest.mark.parametrize("selector", ["rvm", "cfs", "markov-blanket"])
def test_best_of_preserves_a_self_determined_size_with_a_constant_feature(selector):
    values, labels, _ = make_marker_data()
    values[:, 0] = 1
    result = select_without_evaluation(values, labels, "best-of", selectors=[selector])
    assert (
        result.features.tolist()
        == select_without_evaluation(values, labels, selector).features.tolist()
    )


def test_filter_before_best_of_is_refitted_in_its_inner_folds():
    values, labels, _ = make_marker_data(feature_count=1000, marker_count=3, effect=2)
    filter_step, settings = {"method": "anova", "size": 50}, {"test": None}
    steps = [filter_step, {"method": "best-of", "selectors": ["anova"]}]
    candidates = [{"method": "chain", "steps": [filter_step, "anova"]}]
    chained = gingham.select(values, labels, "chain", steps=steps, **settings)
    expected = gingham.select(values, labels, "best-of", selectors=candidates, **settings)
    assert (chained.performance, chained.fold_panels) == (
        expected.performance,
        expected.fold_panels,
    )
    assert len(chained.features) < 20


def test_best_of_uses_the_selected_candidates_classifier():
    values, labels, _ = make_xor_data(feature_count=8)
    selectors = ["anova", {"method": "exhaustive", "fitness": "knn", "size": 2}]
    result = gingham.select(values, labels, "best-of", selectors=selectors, test=None)
    assert (result.classifier, result.performance["balanced_accuracy"] > 0.9) == ("knn", True)
    assert (gingham.load(result.save("saved")).predict(values) == labels).mean() > 0.9
