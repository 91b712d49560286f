"""Base classes of the built-in selectors."""

from abc import abstractmethod
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gingham import Matrix
from gingham.backends import IntArray
from gingham.interfaces import Context, Selector
from gingham.selection import Folds, Ranked, Ranking

# The number of top-ranked derived features that are mapped back to the input features.
_MAX_LEADING_FEATURES = 5


class BatchSelector(Selector):
    """Base class of selectors that rank a batch of folds in one call.

    A subclass implements `rank_folds`, and inherits a `rank` that calls it with a single fold.
    """

    accepts_missing = thread_safe = True

    @abstractmethod
    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking: ...

    def is_size_automatic(self, folds: Folds, top_k: int) -> bool:
        """Return whether the selector's stopping rule determines the length of the ranking.

        Parameters
        ----------
        folds : Folds
            The training sets to rank.
        top_k : int
            The number of features requested from `rank_folds`.

        Returns
        -------
        bool
            True if the selector has a stopping rule and neither `size` nor `top_k` requests a
            panel size. The ranking then contains only the selected features.
        """
        return self.decides_size and self.size is None and top_k >= folds.max_usable_count

    def rank(self, samples: Matrix, labels: NDArray[np.intp], context: Context) -> NDArray[np.intp]:
        """Rank the features of `samples` as a single fold of all rows."""
        folds = Folds.from_matrix(samples, labels, context.backend)
        top_k = self.size or (folds.feature_count if self.decides_size else self.max_default_size)
        ranking = self.rank_folds(folds, min(top_k, folds.max_usable_count), context)
        return np.asarray(
            context.backend.to_host(ranking.get_panel_features(int(ranking.lengths[0])))[0]
        )


class StagedSelector(BatchSelector):
    """Base class of selectors whose panels can consist of derived features.

    A subclass implements `reduce`, and inherits a `rank_folds` that maps derived features back to
    the input features.
    """

    @property
    def makes_features(self) -> bool:
        return True

    @abstractmethod
    def reduce(self, folds: Folds, depth: int, context: Context) -> Iterable[Ranked]: ...

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank the input features of `folds`, as a vote among several selectors requires."""
        panels: list[IntArray] = [np.zeros(0, np.intp)] * len(folds)
        for ranked in self.reduce(folds, depth, context):
            ranking = (
                _rank_input_features(ranked, folds, depth) if ranked.stages else ranked.ranking
            )
            if len(ranked.which) == len(folds):
                return ranking
            for fold_index, panel in zip(
                ranked.which, ranking.to_host(folds.backend).list_panels(depth), strict=True
            ):
                panels[fold_index] = panel
        return Ranking.from_lists(folds, panels)


def _rank_input_features(ranked: Ranked, folds: Folds, top_k: int) -> Ranking:
    """Rank one fold's input features by squared correlation with its leading derived features.

    The derived feature of rank r, counting from 0, has the weight 0.5 ** r.
    """
    (fold_index,) = ranked.which.tolist()
    fold = folds[fold_index : fold_index + 1]
    top_features = ranked.ranking.get_panel_features(
        min(_MAX_LEADING_FEATURES, ranked.ranking.lengths[0])
    )
    candidates = Ranking.from_explained_variance(fold).features
    products = ranked.folds.standardized(top_features).swapaxes(1, 2) @ fold.standardized(
        candidates
    )
    scores = np.full((1, fold.feature_count), -np.inf)
    scores[0, candidates[0]] = (
        0.5 ** np.arange(top_features.shape[1]) @ (products[0] / fold.row_count) ** 2
    )
    return Ranking.by_score(fold, scores, top_k).limit_lengths(top_k if top_features.size else 0)
