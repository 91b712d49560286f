"""The tables of a biomarker panel, from which its data frames and TSV files are made."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gingham.errors import GinghamError, format_unknown_name
from gingham.gene_sets import tables as gene_set_tables
from gingham.selection.outcomes.metrics import compute_margins
from gingham.selection.panel_data import PanelData

Columns = dict[str, list[Any]]
"""A table, as a list of values by column name. An empty dict means that it is unavailable."""


def create_all_tables(result: PanelData) -> dict[str, Columns]:
    """Return every table that is available for `result`, by name."""
    return {
        name: columns for name, tabulate in _TABLE_BUILDERS.items() if (columns := tabulate(result))
    }


def create_named_table(result: PanelData, name: str) -> Columns:
    """Return the table `name` of `result`.

    Raises
    ------
    GinghamError
        If `name` is unknown, or if the analysis did not produce that table.
    """
    if name not in _TABLE_BUILDERS:
        raise GinghamError(format_unknown_name("table", name, _TABLE_BUILDERS))
    if not (columns := _TABLE_BUILDERS[name](result)):
        requirements = {
            "features": "a univariate selector, or boruta",
            "derived": "a transformation, or a step such as peaks",
            "loadings": "a linear transformation, such as pca",
            "enrichment": "gene_sets",
        }
        requirement = requirements.get(name, "an evaluation")
        raise GinghamError(f"this result has no {name} table; that table requires {requirement}")
    return columns


def _tabulate_panel(result: PanelData) -> Columns:
    optional_columns = {"score": result.feature_scores, "frequency": result.frequencies}
    return {
        "rank": list(range(1, len(result.features) + 1)),
        "name": result.feature_names,
        "position": result.features.tolist(),
        **{name: column for name, column in optional_columns.items() if column is not None},
        "higher_in": result.higher_in,
        **{name: column[result.features].tolist() for name, column in result.statistics.items()},
        "correlates": [
            ", ".join(f"{name} ({correlation:.2f})" for name, correlation in correlations.items())
            for correlations in result.correlates
        ],
    }


def _tabulate_features(result: PanelData) -> Columns:
    columns = {name: column.tolist() for name, column in result.statistics.items()}
    return {"name": result.candidate_names, **columns} if columns else {}


def _tabulate_derived_features(result: PanelData) -> Columns:
    if (derived := result.derived) is None:
        return {}
    return {"sample": derived.samples} | dict(
        zip(derived.names, derived.values.T.tolist(), strict=True)
    )


def _tabulate_loadings(result: PanelData) -> Columns:
    if (derived := result.derived) is None or not derived.sources:
        return {}
    feature_loadings = zip(result.feature_names, derived.loadings.T.tolist(), strict=False)
    return {"name": derived.sources} | dict(feature_loadings)


def _tabulate_performance(result: PanelData) -> Columns:
    if result.performance is None:
        return {}
    baselines = {"all_features": result.baseline, "batch_alone": result.batch_baseline}
    return {
        "measure": list(result.performance),
        "value": list(result.performance.values()),
        "low": [result.intervals[name][0] for name in result.performance],
        "high": [result.intervals[name][1] for name in result.performance],
        **{name: list(metrics.values()) for name, metrics in baselines.items() if metrics},
    }


def _tabulate_confusion(result: PanelData) -> Columns:
    if result.confusion is None:
        return {}
    predicted_counts = zip(result.classes, zip(*result.confusion, strict=True), strict=True)
    return {"class": result.classes} | {
        f"predicted {name}": list(counts) for name, counts in predicted_counts
    }


def _tabulate_predictions(result: PanelData) -> Columns:
    if not (held_out := result.held_out):
        return {}
    class_margins = zip(result.classes, compute_margins(held_out["scores"]).T.tolist(), strict=True)
    return {
        "sample": held_out["sample"].tolist(),
        "split": held_out["split"].tolist(),
        "class": [result.classes[label] for label in held_out["label"]],
        "predicted": [result.classes[label] for label in held_out["scores"].argmax(axis=1)],
        **{f"margin {name}": column for name, column in class_margins},
    }


_TABLE_BUILDERS: dict[str, Callable[[PanelData], Columns]] = {
    "panel": _tabulate_panel,
    "features": _tabulate_features,
    "performance": _tabulate_performance,
    "confusion": _tabulate_confusion,
    "sizes": lambda result: result.size_curve or {},
    "predictions": _tabulate_predictions,
    "derived": _tabulate_derived_features,
    "loadings": _tabulate_loadings,
    "enrichment": lambda result: (
        gene_set_tables.tabulate_hits(result.enrichment) if result.enrichment else {}
    ),
}
