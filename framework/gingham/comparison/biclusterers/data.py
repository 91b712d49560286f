"""The fields and tables of a comparison of biclusterers, for its summary, charts and report."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median_low
from typing import Any

from gingham.biclusters.analysis import BICLUSTER
from gingham.biclusters.result import BiclusterResult
from gingham.comparison.base import ComparisonResultBase, Rows
from gingham.comparison.biclusterers.record import BiclustererMeasures, TruthRecord


@dataclass(eq=False, repr=False, kw_only=True)
class BiclusterComparisonData(ComparisonResultBase[BiclusterResult]):
    """The fields of `BiclusterComparisonResult`, which documents them."""

    results: dict[str, BiclusterResult]
    measures: dict[str, BiclustererMeasures]
    matches: dict[str, dict[str, float]]
    truth: TruthRecord | None
    notes: list[str]

    _METHOD_ANALYSIS_TYPE = BICLUSTER
    _SUBDIRECTORY_SUFFIX = "biclusters"

    def __iter__(self) -> Iterator[str]:
        """Iterate over the labels, in the order in which the methods were passed."""
        return iter(self.results)

    def rows(self) -> Rows:
        """Return one row per method, in the order in which the methods were passed.

        Returns
        -------
        list of dict
            The keys are `method` (the label), the counts `biclusters` and `candidates`,
            `median_rows`, `median_columns`, `coverage` and `search_seconds`. A ground truth adds
            `recovery` and `relevance`, gene sets add `enriched` (the fraction of biclusters with an
            enriched set), and a significance test adds `test_seconds`. The medians and `enriched`
            are None for a method without biclusters.
        """
        return list(map(self._create_row, self))

    def _create_row(self, label: str) -> dict[str, Any]:
        result, measures = self[label], self.measures[label]
        shapes = [bicluster.shape for bicluster in result]
        row: dict[str, Any] = {
            "method": label,
            "biclusters": len(result),
            "candidates": len(result.candidates),
            "median_rows": median_low(shape[0] for shape in shapes) if result else None,
            "median_columns": median_low(shape[1] for shape in shapes) if result else None,
            "coverage": measures.coverage,
        }
        if self.truth is not None:
            row |= {"recovery": measures.recovery, "relevance": measures.relevance}
        if result.enrichment is not None:
            enriched_indices = {hit.finding for hit in result.enrichment.hits}
            row["enriched"] = len(enriched_indices) / len(result) if result else None
        row["search_seconds"] = measures.search_seconds
        if result.test is not None:
            row["test_seconds"] = measures.test_seconds
        return row

    @property
    def _results_by_label(self) -> dict[str, BiclusterResult]:
        return self.results

    def _create_row_tables(self) -> dict[str, Rows]:
        matches: Rows = [{"method": label, **scores} for label, scores in self.matches.items()]
        return {"methods": self.rows(), "matches": matches}

    def _create_method_settings(
        self, shared_settings: dict[str, Any], method_spec: dict[str, Any]
    ) -> dict[str, Any]:
        settings = {key: value for key, value in shared_settings.items() if key != "truth"}
        return settings | {"bicluster": method_spec}
