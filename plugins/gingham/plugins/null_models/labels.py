"""The null model of feature selection, which permutes the labels and leaves the features fixed."""

from typing import Self

from pydantic import PrivateAttr

from gingham import Matrix
from gingham.interfaces import Context, NullModel, Sampler, Search
from gingham.selection import Design, LabelPermuter


class Labels(NullModel):
    """The null model that permutes class labels and keeps the features."""

    name = "labels"
    summary = "Permute the labels by group, within batches, and conditionally on the covariates."
    accepts_missing = runs_on_gpu = permutes_labels = True

    _design: Design | None = PrivateAttr(None)

    def settled(self, search: Search) -> Self:
        """Record the study design, which `keeps` describes."""
        resolved = self.model_copy()
        resolved._design = Design.from_matrix(search.matrix)
        return resolved

    def keeps(self) -> str:
        design, invariants = self._design, []
        if design and design.has_groups:
            is_paired = design.is_mixed.any()
            invariants.append("each group's classes" if is_paired else "one label for each group")
        if design and design.has_batches:
            invariants.append("each batch's classes")
        if design and design.has_covariates:
            invariants.append("the association of class and covariates")
        *leading, last = "the features", *invariants
        return " and ".join(filter(None, [", ".join(leading), last])) + ", with the labels permuted"

    def sampler(self, matrix: Matrix, context: Context) -> Sampler:
        permuter = LabelPermuter(Design.from_matrix(matrix))
        return lambda replicates: permuter.sample_permutations(
            replicates, context.seed, context.backend
        )
