"""The sweep's comparisons of preprocessing steps."""

import numpy as np
import pandas as pd
from scipy import signal, stats
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

import gingham
from benchmarks.datasets import parse_mz
from benchmarks.sweep.cases import (
    BASELINE,
    PEER,
    Comparison,
    RExpression,
    cache_input,
    generate_intensities,
    generate_spectra,
    impute_means,
)

MALDIQUANT_PEAKS_CODE = (
    "{s <- alignSpectra(spectra, halfWindowSize = 20, SNR = 2, tolerance = 0.002); "
    "p <- binPeaks(detectPeaks(s, halfWindowSize = 20, SNR = 2), tolerance = 0.002); "
    "intensityMatrix(filterPeaks(p, minFrequency = 0.25), s)}"
)


def _generate_unlabeled_data(case):
    return generate_intensities(case)._replace(y=None)


def _list_pair_names(column_count):
    return [f"g{index // 2}" for index in range(column_count)]


@cache_input
def _generate_paired_columns(case):
    data = _generate_unlabeled_data(case)
    annotations = {"groups": _list_pair_names(data.x.shape[1])}
    return data._replace(matrix=gingham.Matrix(data.x, column_annotations=annotations))


def _compute_totals(x, axis):
    totals = x.sum(axis=axis, keepdims=True)
    return np.nansum(x, axis=axis, keepdims=True) if np.isnan(totals).any() else totals


def _compute_log_cpm(data):
    expressed = data.x[_compute_totals(data.x, 1)[:, 0] >= 50 * data.x.shape[1]]
    return np.log2((expressed + 0.5) / (_compute_totals(data.x, 0) + 1) * 1e6)


def _log_normalize_counts(data):
    depths = _compute_totals(data.x, 0)
    return np.log2(1 + data.x * (np.median(depths) / depths))


def _normalize_quantiles(data):
    x = impute_means(data.x)
    means = np.sort(x, axis=1).mean(axis=0)
    return np.interp(stats.rankdata(x, axis=1), np.arange(1, len(means) + 1), means)


def _filter_by_variance(data):
    variances = (np.nanvar if np.isnan(data.x.sum()) else np.var)(data.x, axis=0)
    return data.x[:, variances >= np.median(variances)]


def _bin_spectra(data):
    bins = parse_mz(data.matrix.column_names) // 3
    _, start_indices, counts = np.unique(bins, return_index=True, return_counts=True)
    return np.add.reduceat(data.x, start_indices, axis=1) / counts


def _average_groups(data):
    groups = np.array(data.matrix.column_annotations["groups"])
    return pd.DataFrame(data.x.T).groupby(groups).mean().T


def _apply_standard_scaler(data):
    return StandardScaler().fit_transform(data.x)


def create_preparation_comparisons(name):
    """Return the list of `Comparison` for the preprocessing step `name`."""

    def compare_with(
        peer_name,
        run_peer,
        role=PEER,
        generate_data=generate_intensities,
        subcommand="select",
        extra_options=(),
        **parameters,
    ):
        def run_gingham(data):
            labels = data.y if name == "peak-presence" else None
            step = {"method": name, **parameters}
            return gingham.prepare(data.matrix or data.x, step, labels=labels)

        set_options = [f"--set={name}.{key}={value}" for key, value in parameters.items()]
        command = [subcommand, "--test=none", f"--prepare={name}", *set_options, *extra_options]
        return Comparison(generate_data, run_gingham, command, peer_name, run_peer, role)

    def compare_with_numpy(run_peer, **keywords):
        return compare_with("plain NumPy", run_peer, BASELINE, **keywords)

    def compare_with_maldiquant(code):
        return compare_with("MALDIquant", RExpression("MALDIquant", code), PEER, generate_spectra)

    samples_in_columns = {"generate_data": _generate_unlabeled_data, "subcommand": "bicluster"}
    comparisons = {
        "log2": compare_with_numpy(lambda data: np.log2(data.x)),
        "sqrt": compare_with_numpy(lambda data: np.sqrt(data.x)),
        "log-cpm": compare_with_numpy(_compute_log_cpm, **samples_in_columns),
        "log-normalize": compare_with_numpy(_log_normalize_counts, **samples_in_columns),
        "binarize": compare_with_numpy(
            lambda data: np.where(np.isnan(data.x), data.x, data.x > 150), threshold=150
        ),
        "normalize": compare_with_numpy(lambda data: data.x / (_compute_totals(data.x, 1) / 1e6)),
        "missing-filter": compare_with_numpy(
            lambda data: data.x[:, np.isnan(data.x).mean(axis=0) <= 0.5]
        ),
        "variance-filter": compare_with_numpy(_filter_by_variance),
        "bin-spectra": compare_with_numpy(_bin_spectra, generate_data=generate_spectra),
        "quantile-normalize": compare_with(
            "NumPy and SciPy's ranks", _normalize_quantiles, BASELINE
        ),
        "average-groups": compare_with(
            "pandas",
            _average_groups,
            generate_data=_generate_paired_columns,
            subcommand="bicluster",
            extra_options=["--groups=" + ",".join(_list_pair_names(50))],
        ),
        "impute": compare_with(
            "scikit-learn", lambda data: SimpleImputer(strategy="median").fit_transform(data.x)
        ),
        "scale": compare_with("scikit-learn", _apply_standard_scaler),
        "smooth": compare_with(
            "SciPy", lambda data: signal.savgol_filter(data.x, 21, 3), PEER, generate_spectra
        ),
        "subtract-baseline": compare_with_maldiquant(
            'removeBaseline(spectra, "SNIP", iterations = 100)'
        ),
        "peaks": compare_with_maldiquant(MALDIQUANT_PEAKS_CODE),
        "peak-presence": compare_with_maldiquant(MALDIQUANT_PEAKS_CODE),
    }
    generate_data = comparisons[name].generate_data if name in comparisons else generate_intensities
    baseline = compare_with("StandardScaler", _apply_standard_scaler, BASELINE, generate_data)
    return [comparisons[name], baseline] if name in comparisons else [baseline]
