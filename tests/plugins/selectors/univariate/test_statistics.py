"""Univariate statistics and p-values, compared with libraries and published formulas."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.feature_selection import f_classif
from sklearn.metrics import mutual_info_score

from support.selection import make_marker_data, select_without_evaluation


def split_by_class(values, labels):
    """Return the rows of each class, last class first, to match the sign of the statistics."""
    return [values[labels == label] for label in np.unique(labels)[::-1]]


def compute_test_results(values, labels, method, **parameters):
    statistics = select_without_evaluation(values, labels, method, **parameters).statistics
    return statistics["statistic"], statistics["p_value"]


@pytest.fixture(params=["continuous", "tied", "tall"])
def two_class_data(request):
    values, labels, _ = make_marker_data(
        (150, 170) if request.param == "tall" else (13, 22), feature_count=37
    )
    return values if request.param == "continuous" else values.round(), labels


@pytest.mark.parametrize("variance", ["welch", "pooled"])
def test_t_matches_scipy(two_class_data, variance):
    expected = stats.ttest_ind(*split_by_class(*two_class_data), equal_var=variance == "pooled")
    np.testing.assert_allclose(
        compute_test_results(*two_class_data, "t-test", variance=variance), expected, 1e-8, 1e-12
    )


def test_f_matches_scikit_learn_and_bh_matches_scipy():
    values, labels, _ = make_marker_data((9, 14, 11))
    statistics = select_without_evaluation(values, labels).statistics
    ratios, p_values = f_classif(values, labels)
    np.testing.assert_allclose(statistics["statistic"], ratios, 1e-8)
    np.testing.assert_allclose(statistics["p_value"], p_values, 1e-8)
    np.testing.assert_allclose(statistics["p_bh"], stats.false_discovery_control(p_values), 1e-8)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e30, 0), (1e-30, 0)])
def test_statistics_are_invariant_to_scale_and_offset(scale, offset):
    values, labels, _ = make_marker_data()
    transformed = select_without_evaluation(
        values * scale + offset, labels, permutations=99
    ).statistics
    for name, expected in select_without_evaluation(
        values, labels, permutations=99
    ).statistics.items():
        np.testing.assert_allclose(transformed[name], expected, 1e-4, 1e-6)


def test_wilcoxon_matches_scipy(two_class_data):
    expected = stats.mannwhitneyu(
        *split_by_class(*two_class_data), method="asymptotic", use_continuity=False
    )
    statistic, p_values = compute_test_results(*two_class_data, "wilcoxon")
    np.testing.assert_allclose(p_values, expected.pvalue, 1e-8)
    null_expectation = np.prod(np.bincount(two_class_data[1])) / 2
    assert (np.sign(statistic) == np.sign(expected.statistic - null_expectation)).all()


def test_kruskal_matches_scipy_and_omits_missing_values():
    values, labels, _ = make_marker_data((9, 14, 11))
    values = values.round()
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    expected = stats.kruskal(*split_by_class(values, labels), nan_policy="omit")
    np.testing.assert_allclose(
        compute_test_results(values, labels, "kruskal"), expected, 1e-8, 1e-10
    )


def test_ks_matches_scipy(two_class_data):
    expected = stats.ks_2samp(*split_by_class(*two_class_data), method="asymp").statistic
    effective_size = np.prod(np.bincount(two_class_data[1])) / len(two_class_data[1])
    np.testing.assert_allclose(
        compute_test_results(*two_class_data, "ks"),
        [expected, stats.kstwobign.sf(expected * effective_size**0.5)],
    )


@pytest.mark.parametrize("decimals", [0, 9])
def test_binned_statistics_match_scipy_and_scikit_learn(decimals):
    values, labels, _ = make_marker_data((15, 20, 12), feature_count=20)
    values = values.round(decimals)
    bins = ((stats.rankdata(values, axis=0) - 0.5) * 4 // len(values)).astype(int)
    chi2_results = [
        stats.chi2_contingency(stats.contingency.crosstab(labels, column).count, correction=False)
        for column in bins.T
    ]
    np.testing.assert_allclose(
        compute_test_results(values, labels, "chi2"),
        np.array([result[:2] for result in chi2_results]).T,
    )
    information = [mutual_info_score(labels, column) for column in bins.T]
    np.testing.assert_allclose(compute_test_results(values, labels, "mutual-info")[0], information)


def test_signal_to_noise_matches_golubs_formula(two_class_data):
    second_class_rows, first_class_rows = split_by_class(*two_class_data)
    sd_sum = second_class_rows.std(axis=0, ddof=1) + first_class_rows.std(axis=0, ddof=1)
    statistics = select_without_evaluation(*two_class_data, "signal-to-noise").statistics
    expected = (second_class_rows.mean(axis=0) - first_class_rows.mean(axis=0)) / sd_sum
    np.testing.assert_allclose(statistics["statistic"], expected, atol=1e-9)


def test_moderated_t_matches_smyths_formulas():
    values, labels, _ = make_marker_data((5, 6), feature_count=300)
    values = values * np.random.default_rng(1).lognormal(0, 0.4, 300)
    second_class_rows, first_class_rows = split_by_class(values, labels)
    variances = (
        5 * second_class_rows.var(axis=0, ddof=1) + 4 * first_class_rows.var(axis=0, ddof=1)
    ) / 9
    log_variances = np.log(variances) - special.digamma(4.5) + np.log(4.5)
    excess = log_variances.var(ddof=1) - special.polygamma(1, 4.5)
    prior_half_df = optimize.brentq(
        lambda prior_half_df: special.polygamma(1, prior_half_df) - excess, 0.01, 1e4
    )
    prior_variance = np.exp(
        log_variances.mean() + special.digamma(prior_half_df) - np.log(prior_half_df)
    )
    posterior_variances = (2 * prior_half_df * prior_variance + 9 * variances) / (
        2 * prior_half_df + 9
    )
    t = (second_class_rows.mean(axis=0) - first_class_rows.mean(axis=0)) / np.sqrt(
        posterior_variances * (1 / 5 + 1 / 6)
    )
    expected = t, 2 * stats.t.sf(abs(t), 9 + 2 * prior_half_df)
    np.testing.assert_allclose(compute_test_results(values, labels, "moderated-t"), expected, 1e-7)
