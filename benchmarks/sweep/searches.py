"""The sweep's comparisons of biclusterers, banders, null models and significance tests."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from sklearn.cluster import SpectralBiclustering
from sklearn.decomposition import FastICA
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import permutation_test_score

import gingham
from benchmarks.bands.speed import order_by_correspondence_analysis
from benchmarks.biclusters.biclust_speed import create_cheng_church_job, create_plaid_job
from benchmarks.biclusters.isa_speed import SINGLE_THRESHOLD_PAIR, run_median_loop
from benchmarks.peers import import_pybirewirex
from benchmarks.sweep.cases import (
    BASELINE,
    PEER,
    WRAPPED,
    Comparison,
    RExpression,
    format_method_options,
    generate_band,
    generate_biclusters,
    generate_markers,
    impute_means,
)
from benchmarks.sweep.selectors import PANEL_SIZE, create_filter_pipeline

REPLICATE_COUNT = 19
ISA2_TEMPLATE = (
    "{n <- isa.normalize(x); isa.unique(n, isa.iterate(n, thr.row = 2, thr.col = 2, direction = "
    '"%s", row.seeds = generate.seeds(nrow(x), count = 100)))}'
)
BIMAX_CODE = "biclust(impute_means(x) > 1.5, BCBimax(), minr = 4, minc = 4, number = 100)"


def _compare_search(
    subcommand, generate_data, method, peer_name, run_peer, role=PEER, **parameters
):
    """Return the `Comparison` of an untested "bicluster" or "band" search."""

    def run_gingham(data):
        return getattr(gingham, subcommand)(data.x, method, test=None, **parameters)

    command = [subcommand, *format_method_options(method, parameters)]
    return Comparison(generate_data, run_gingham, command, peer_name, run_peer, role)


def _run_median_loop(data):
    starts = np.random.default_rng(0).integers(len(data.x), size=(100, 3))
    return run_median_loop(impute_means(data.x), starts)


def _fit_fast_ica(data):
    x = impute_means(data.x)
    ica = FastICA(10, fun="cube", max_iter=100, whiten_solver="eigh", random_state=0)
    return ica.fit_transform(x if len(x) > x.shape[1] else x.T)


def _fit_spectral_biclustering(data):
    model = SpectralBiclustering(3, n_components=3, n_init=3, random_state=0)
    return model.fit(impute_means(data.x))


def create_biclusterer_comparisons(name):
    """Return the list of `Comparison` for the biclusterer `name`."""
    compare_with = partial(_compare_search, "bicluster", generate_biclusters, name)

    def compare_with_isa2(direction, parameters):
        return compare_with("isa2", RExpression("isa2", ISA2_TEMPLATE % direction), **parameters)

    def compare_with_biclust(job):
        parameters = [*job.shared_parameters, job.max_count]
        arguments = ", ".join(f"{item.biclust_name} = {item.value}" for item in parameters)
        code = f"biclust(impute_means(x), {job.biclust_method}(), {arguments})"
        keywords = {item.name: item.value for item in parameters} | job.gingham_parameters
        return compare_with("biclust", RExpression("biclust", code), **keywords)

    two_sided = SINGLE_THRESHOLD_PAIR | {"row_direction": "either", "column_direction": "either"}
    comparisons = {
        "isa": compare_with_isa2("up", SINGLE_THRESHOLD_PAIR),
        "isa-abs": compare_with_isa2("updown", two_sided),
        "isa-median": compare_with(
            "an np.median loop", _run_median_loop, BASELINE, **SINGLE_THRESHOLD_PAIR
        ),
        "ica": compare_with(
            "scikit-learn's FastICA", _fit_fast_ica, components=10, contrast="cube"
        ),
        "plaid": compare_with_biclust(create_plaid_job(0.5, 2, 3)),
        "cheng-church": compare_with_biclust(create_cheng_church_job(0.5, 3)),
        "bimax": compare_with(
            "biclust",
            RExpression("biclust", BIMAX_CODE),
            threshold=1.5,
            direction="high",
            min_rows=4,
            min_columns=4,
        ),
        "spectral-biclustering": compare_with(
            "scikit-learn",
            _fit_spectral_biclustering,
            WRAPPED,
            clusters=3,
            components=3,
            center=False,
        ),
    }
    baseline = compare_with(
        "scikit-learn's SpectralBiclustering", _fit_spectral_biclustering, BASELINE
    )
    return [comparisons[name], baseline] if name in comparisons else [baseline]


def _order_by_rcm(data):
    graph = sparse.block_array([[None, data.x], [data.x.T, None]], format="csr")
    return reverse_cuthill_mckee(graph, symmetric_mode=True)


def _order_by_first_axis(data):
    return order_by_correspondence_analysis(data.x)


def create_bander_comparisons(name):
    """Return the list of `Comparison` for the bander `name`."""
    compare_with = partial(_compare_search, "band", generate_band, name)
    comparisons = {
        "spectral": compare_with("SciPy's svds", _order_by_first_axis),
        "rcm": compare_with("SciPy", _order_by_rcm, WRAPPED),
        "barycenter": compare_with(
            "seriation's BK", RExpression("seriation", 'seriate(x, "BK_unconstrained")')
        ),
    }
    baseline = compare_with("SciPy's first CA axis", _order_by_first_axis, BASELINE)
    return [comparisons[name], baseline] if name in comparisons else [baseline]


def _shuffle_values(data, axis=None):
    values, rng = data.to_dense(), np.random.default_rng(0)
    for _ in range(REPLICATE_COUNT):
        rng.permuted(values, axis=axis)


def _rewire_graph(data):
    pybirewirex, matrix = import_pybirewirex(), sparse.csr_matrix(data.x, dtype=np.int16)
    for seed in range(REPLICATE_COUNT):
        pybirewirex.rewire_bipartite(matrix, seed=seed)


def _compute_permuted_f_statistics(data):
    x, rng = impute_means(data.x), np.random.default_rng(0)
    permutations = (rng.permutation(data.y) for _ in range(REPLICATE_COUNT))
    return [f_classif(x, y) for y in (data.y, *permutations)]


def _run_tested_selection(test, evaluate, data):
    """Run `select` with `test`, without the per-feature max-T p-values that no peer computes."""
    test = {"replicates": REPLICATE_COUNT, "stop_early": False, **test}
    return gingham.select(
        data.x, data.y, size=PANEL_SIZE, evaluate=evaluate, test=test, permutations=0
    )


def create_null_model_comparisons(name):
    """Return the list of `Comparison` for the null model `name`."""
    test_options = [f"--set=test.null_model={name}", f"--replicates={REPLICATE_COUNT}"]

    def count_null_matrices(data):
        return sum(1 for _ in gingham.null_matrices(data.x, name, REPLICATE_COUNT))

    shuffle_axes = {"within-rows": 1, "within-columns": 0, "all-cells": None}
    if name in shuffle_axes:
        run_peer = partial(_shuffle_values, axis=shuffle_axes[name])
        command = ["bicluster", *test_options]
        return [
            Comparison(
                generate_biclusters, count_null_matrices, command, "NumPy's permuted", run_peer
            )
        ]
    if name == "labels":
        return [
            Comparison(
                generate_markers,
                partial(_run_tested_selection, {"null_model": name}, None),
                ["select", "--set=evaluate=none", *test_options],
                "scikit-learn's F, in a loop",
                _compute_permuted_f_statistics,
            )
        ]
    compare_with = partial(Comparison, generate_band, count_null_matrices, ["band", *test_options])
    baseline = compare_with("NumPy's permuted", _shuffle_values, BASELINE)
    if name == "fixed-margins":
        return [compare_with("pybirewirex", _rewire_graph, peer_module="pybirewirex"), baseline]
    return [baseline]


def _run_sklearn_permutation_test(data):
    model = create_filter_pipeline(LogisticRegression(alpha=5), data.x)
    return permutation_test_score(model, data.x, data.y, n_permutations=REPLICATE_COUNT)


def _compute_densities(data):
    candidates = gingham.bicluster(data.x, test=None, **SINGLE_THRESHOLD_PAIR).candidates
    is_extreme = data.x > np.nanmean(data.x) + np.nanstd(data.x)
    densities = [
        is_extreme[np.ix_(candidate.rows, candidate.columns)].mean() for candidate in candidates
    ]
    return densities, is_extreme.mean()


def _score_random_matrices(data):
    gingham.band(data.x, "bpm", test=None)
    shape, rng = data.x.shape, np.random.default_rng(0)
    density = data.x.nnz / np.prod(shape)
    for _ in range(REPLICATE_COUNT):
        rows, columns = np.nonzero(rng.random(shape, np.float32) < density)
        abs(rows / shape[0] - columns / shape[1]).mean()


def create_test_comparisons(name):
    """Return the list of `Comparison` for the significance test `name`."""
    curve_test = {"method": name, "replicates": REPLICATE_COUNT}
    comparisons = {
        "permutation": Comparison(
            generate_markers,
            partial(_run_tested_selection, {"method": name}, {}),
            ["select", f"--set=size={PANEL_SIZE}", f"--replicates={REPLICATE_COUNT}"],
            "permutation_test_score",
            _run_sklearn_permutation_test,
        ),
        "normal-curve": Comparison(
            generate_band,
            lambda data: gingham.band(data.x, "bpm", test=curve_test),
            ["band", "--method=bpm", f"--test={name}", f"--replicates={REPLICATE_COUNT}"],
            "the search, and NumPy's random matrices",
            _score_random_matrices,
            BASELINE,
        ),
    }
    baseline = Comparison(
        generate_biclusters,
        lambda data: gingham.bicluster(data.x, test=name, **SINGLE_THRESHOLD_PAIR),
        ["bicluster", f"--test={name}"],
        "the search, and NumPy's densities",
        _compute_densities,
        BASELINE,
    )
    return [comparisons.get(name, baseline)]
