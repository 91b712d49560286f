"""The base class of selectors that rank features by a test statistic."""

from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, StrictInt

from gingham.backends import BoolArray, FloatArray
from gingham.interfaces import Context
from gingham.plugins.selectors.base import BatchSelector
from gingham.plugins.selectors.univariate.max_t import compute_max_t_p_values
from gingham.plugins.selectors.univariate.views import LabeledView
from gingham.selection import Design, Folds, Ranking

_DEFAULT_PERMUTATIONS = 999


class Univariate(BatchSelector):
    """A selector that ranks features by a per-feature statistic, and reports its p-values.

    A subclass implements `compute_statistic`. It is called both on training folds and on label
    permutations, which `LabeledView` presents alike, as a batch of labelings.
    """

    runs_on_gpu = True

    uses_ranks: ClassVar[bool] = False
    """Whether the statistic is rank-based, and so omits missing values that no step has imputed."""

    permutations: Annotated[StrictInt, Field(ge=0, le=10_000_000)] | None = Field(
        None,
        description="Label permutations for each feature's permutation and max-T p-values. "
        "Defaults to 999, or to 0 if the significance test is skipped. If there are at most this "
        "many distinct labelings, all are enumerated.",
    )

    @abstractmethod
    def compute_statistic(self, view: LabeledView) -> FloatArray:
        """Compute the test statistic of each feature under each labeling in `view`.

        Returns
        -------
        FloatArray of shape (labeling_count, feature_count)
            On the device. A signed statistic is positive where the second class is higher.
        """

    def compute_scores(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        """Convert the statistic to ranking scores, by default its absolute value.

        Parameters
        ----------
        statistic : FloatArray of shape (labeling_count, feature_count)
            The output of `compute_statistic`.
        view : LabeledView
            The data that `statistic` was computed from.

        Returns
        -------
        FloatArray of shape (labeling_count, feature_count)
            Non-negative scores. A higher score ranks first.
        """
        return abs(statistic)

    def compute_p_values(self, statistic: FloatArray, view: LabeledView) -> FloatArray | None:
        """Compute p-values from the null distribution of the statistic.

        Parameters
        ----------
        statistic : FloatArray of shape (feature_count,)
            The statistic under one labeling, on the host.
        view : LabeledView
            A view of that labeling only.

        Returns
        -------
        FloatArray of shape (feature_count,) or None
            Unadjusted p-values on the host, or None if the null distribution is unknown.
        """
        return None

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank by `compute_scores`, in one batch unless each fold has a matrix to sort."""
        is_stacked = folds.samples.copy_count > 1
        is_per_fold = self._needs_imputed_matrix(folds) or (self.uses_ranks and is_stacked)
        batches = (folds[i : i + 1] for i in range(len(folds))) if is_per_fold else [folds]
        scores = [self._score_view(LabeledView(self._apply_imputation(batch))) for batch in batches]
        return Ranking.by_score(folds, folds.xp.concatenate(scores), depth)

    def describe(
        self, folds: Folds, design: Design, is_tested: bool, context: Context
    ) -> dict[str, FloatArray]:
        """Return each feature's statistic and p-values, with NaN for unusable features.

        `p_value` comes from `compute_p_values` if the samples are independent and the null
        distribution is known, and otherwise equals `p_permutation`. `p_bh` is its
        Benjamini-Hochberg adjustment, and `p_max_t` controls the family-wise error rate.
        Batches and covariates are removed without the labels here, so that no permutation is
        favored.
        """
        folds = folds if folds.label_free is None else folds.label_free
        view = LabeledView(self._apply_imputation(folds))
        is_usable = context.backend.to_host(folds.usable_mask)[0]
        columns = {"statistic": context.backend.to_host(self.compute_statistic(view))[0]}
        permutation_count = (
            _DEFAULT_PERMUTATIONS * is_tested if self.permutations is None else self.permutations
        )
        permutation_columns = {}
        if permutation_count:
            bytes_per_permutation = (
                24 * folds.class_count * folds.feature_count
                + self.estimate_fold_bytes(folds.row_count, folds.feature_count)
            )
            max_t_table = compute_max_t_p_values(
                view.folds,
                self._score_view,
                design,
                permutation_count,
                bytes_per_permutation,
                context,
            )
            permutation_columns = {"p_permutation": max_t_table[0], "p_max_t": max_t_table[1]}
        p_values = (
            self.compute_p_values(columns["statistic"], view) if design.is_exchangeable else None
        )
        p_values = permutation_columns.get("p_permutation") if p_values is None else p_values
        if p_values is not None:
            columns |= {"p_value": p_values, "p_bh": _adjust_p_values(p_values, is_usable)}
        return {
            name: np.where(is_usable, values, np.nan)
            for name, values in (columns | permutation_columns).items()
        }

    def _score_view(self, view: LabeledView) -> FloatArray:
        return self.compute_scores(self.compute_statistic(view), view)

    def _needs_imputed_matrix(self, folds: Folds) -> bool:
        """Return whether the ranks depend on imputed values, which differ between folds."""
        return self.uses_ranks and folds.samples.has_missing and folds.fill is not None

    def _apply_imputation(self, folds: Folds) -> Folds:
        """Return a single fold on its imputed matrix if that is needed, and otherwise `folds`."""
        if not self._needs_imputed_matrix(folds):
            return folds
        return folds.replace_values(folds.build_column_map().apply(folds.samples.host_values))


def _adjust_p_values(p_values: FloatArray, is_usable: BoolArray) -> FloatArray:
    """Return Benjamini-Hochberg adjusted p-values of the usable features, and 1 for the rest."""
    from scipy.stats import false_discovery_control

    adjusted = np.ones(len(p_values))
    adjusted[is_usable] = false_discovery_control(p_values[is_usable])
    return adjusted
