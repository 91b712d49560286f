"""The fields and tables of a comparison of selectors, for its summary, charts and report."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gingham.comparison.base import ComparisonResultBase, Rows
from gingham.comparison.selectors.differences import adjust_p_values_holm
from gingham.comparison.selectors.record import Difference
from gingham.results.records import TestRecord
from gingham.selection.analysis import SELECT
from gingham.selection.result import PanelResult


@dataclass(eq=False, repr=False, kw_only=True)
class ComparisonData(ComparisonResultBase[PanelResult]):
    """The fields of `ComparisonResult`, which documents them."""

    panels: dict[str, PanelResult]
    seconds: dict[str, float]
    differences: list[Difference]
    p_values: dict[str, float] | None = None
    test: TestRecord | None = None
    notes: list[str]

    _METHOD_ANALYSIS_TYPE = SELECT
    _SUBDIRECTORY_SUFFIX = "panels"

    def __iter__(self) -> Iterator[str]:
        """Iterate over the labels, in descending order of balanced accuracy."""
        return iter(sorted(self.panels, key=lambda label: -round(self.panels[label].score, 9)))

    @property
    def best(self) -> str:
        """The label of the method with the highest balanced accuracy."""
        return next(iter(self))

    @property
    def reference(self) -> str:
        """The label of the first method, from which `rows` measures differences."""
        return next(iter(self.panels))

    def rows(self) -> Rows:
        """Return one row per method, in descending order of balanced accuracy.

        Returns
        -------
        list of dict
            The keys are `method` (the label), `classifier`, `balanced_accuracy` with its 95%
            confidence limits `low` and `high`, `auc`, `size`, `stability` and `seconds`. The
            paired difference from `reference` is in `difference`, `difference_low`,
            `difference_high` and `difference_p_holm`, which are None for the reference itself.
            `p_value` is present only if there was a significance test.
        """
        differences = {
            difference.method: difference
            for difference in self.differences
            if difference.against == self.reference
        }
        p_values = [difference.p_value for difference in differences.values()]
        adjusted_p_values = dict(zip(differences, adjust_p_values_holm(p_values), strict=True))
        return [
            self._create_row(label, differences.get(label), adjusted_p_values.get(label))
            for label in self
        ]

    def _create_row(
        self, label: str, difference: Difference | None, adjusted_p_value: float | None
    ) -> dict[str, Any]:
        panel = self.panels[label]
        assert panel.performance is not None
        low, high = panel.intervals["balanced_accuracy"]
        return {
            "method": label,
            "classifier": panel.classifier,
            "balanced_accuracy": panel.score,
            "low": low,
            "high": high,
            "auc": panel.performance["auc"],
            "size": len(panel.features),
            "stability": panel.stability,
            "seconds": self.seconds[label],
            "difference": difference and difference.difference,
            "difference_low": difference and difference.low,
            "difference_high": difference and difference.high,
            "difference_p_holm": adjusted_p_value,
            **({"p_value": self.p_values[label]} if self.p_values else {}),
        }

    @property
    def _results_by_label(self) -> dict[str, PanelResult]:
        return self.panels

    def _create_row_tables(self) -> dict[str, Rows]:
        return {"methods": self.rows(), "differences": list(map(dict, self.differences))}

    def _create_method_settings(
        self, shared_settings: dict[str, Any], method_spec: dict[str, Any]
    ) -> dict[str, Any]:
        evaluation = shared_settings["evaluate"] | ({"sizes": None} if method_spec["size"] else {})
        return shared_settings | {"select": method_spec, "evaluate": evaluation, "test": None}
