"""Compare all selectors on four public data sets.

Each data column is one `gingham compare FILE --labels class --method anova,all` of the values as
published. It shows balanced accuracy (panel size), with ▲ or ▼ where the Holm-adjusted p-value
against anova is at most 0.05.
"""

import numpy as np
import pandas as pd

import gingham
from benchmarks.datasets import read_study
from benchmarks.tables import print_header, print_row
from gingham.interfaces import Selector
from gingham.registry import resolve_method

STUDY_NAMES = ("colon", "SRBCT", "prostate", "Arcene")


def compare_selectors(study_name, repeats):
    features, labels, groups = read_study(study_name)
    evaluate = {"repeats": repeats}
    settings = {"groups": "none" if groups is None else groups, "prepare": [], "evaluate": evaluate}
    return gingham.compare(features, labels, ["anova", "all"], **settings)


def format_accuracy(row):
    marker = ""
    if row.difference_p_holm <= 0.05:
        marker = " ▲" if row.difference > 0 else " ▼"
    return f"{row.balanced_accuracy:.2f} ({row['size']:.0f}){marker}"


def format_stability(stability):
    return "" if pd.isna(stability) else f"{stability:.2f}"


def print_methods(results, table):
    """Print one row per selector, from `table` indexed by (study name, method)."""
    means = table.balanced_accuracy.unstack(0).mean(axis=1, skipna=False)
    print_header("method", *results, "mean", "stability", "seconds")
    for method in means.sort_values(ascending=False).index:
        rows = table.xs(method, level=1)
        accuracies = [
            format_accuracy(rows.loc[name]) if name in rows.index else "" for name in results
        ]
        summary = "", "", ""
        if len(rows) == len(results):
            stability = format_stability(rows.stability.mean())
            summary = f"{means[method]:.3f}", stability, f"{rows.seconds.sum():.1f}"
        print_row(f"`{method}`", *accuracies, *summary)
    baselines = [result["anova"].baseline["balanced_accuracy"] for result in results.values()]
    accuracies = [f"{baseline:.2f}" for baseline in baselines]
    print_row("all features", *accuracies, f"{np.mean(baselines):.3f}", "", "")


def print_combinations(methods, table):
    """Print each combination of selectors beside its base selectors."""
    print_header("combination", "mean", "base mean", "best base", "stability", "base stability")
    means = table.groupby(level=1)[["balanced_accuracy", "stability"]].mean()
    for method in methods:
        submethods = resolve_method(Selector, method).list_methods()[1:]
        base_names = [submethod.name for submethod in submethods if isinstance(submethod, Selector)]
        if base_names:
            combination, bases = means.loc[method], means.loc[base_names]
            print_row(
                f"`{method}`",
                f"{combination.balanced_accuracy:.3f}",
                f"{bases.balanced_accuracy.mean():.3f}",
                f"{bases.balanced_accuracy.max():.3f}, `{bases.balanced_accuracy.idxmax()}`",
                format_stability(combination.stability),
                f"{bases.stability.mean():.2f}",
            )


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=3, help="repeats of the cross-validation")


def run_benchmark(options):
    results = {name: compare_selectors(name, options.repeats) for name in STUDY_NAMES}
    table = pd.concat(
        {name: result.to_frame().set_index("method") for name, result in results.items()}
    )
    print_methods(results, table)
    print_combinations(results["colon"].panels, table)
