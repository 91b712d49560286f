"""Several selectors combined into one search, for the permutation test."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array
from gingham.interfaces import Context, Method, NullModel, ReplicateFormat, Search
from gingham.selection.search import PanelSearch


@dataclass(frozen=True)
class ComparisonSearch(Search):
    """A search whose score is the maximum over several selectors.

    A test of that maximum is corrected for the number of selectors.

    Attributes
    ----------
    searches : dict of str to PanelSearch
        The search of each selector, by label. All have the same samples and splits.
    """

    searches: dict[str, PanelSearch]

    @property
    def default_null_model(self) -> NullModel:
        return self.reference_search.default_null_model

    @property
    def replicate_format(self) -> ReplicateFormat:
        return ReplicateFormat.LABELS

    @property
    def reference_search(self) -> PanelSearch:
        """The first selector's search, which supplies the settings that all searches share."""
        return next(iter(self.searches.values()))

    @property
    def default_replicate_count(self) -> int:
        return self.reference_search.default_replicate_count

    @property
    def auxiliary_methods(self) -> list[Method]:
        return [method for search in self.searches.values() for method in search.auxiliary_methods]

    @property
    def thread_safe(self) -> bool:
        return all(search.thread_safe for search in self.searches.values())

    @property
    def replicate_bytes(self) -> int:
        return max(search.replicate_bytes for search in self.searches.values())

    def estimate_resident_bytes(self, search_count: int) -> int:
        # The searches share their samples.
        return self.reference_search.estimate_resident_bytes(search_count)

    @property
    def working_bytes(self) -> int:
        return max(search.working_bytes for search in self.searches.values())

    def compute_best_scores(self, replicates: Array, context: Context) -> NDArray[np.float64]:
        """Return the maximum score over the selectors for each replicate."""
        scores = [
            search.compute_best_scores(replicates, context) for search in self.searches.values()
        ]
        return np.asarray(np.max(scores, axis=0))
