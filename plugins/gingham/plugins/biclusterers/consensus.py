"""Consensus biclustering: run several searches, match their biclusters, and vote."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, StrictInt, model_validator

from gingham import Bicluster, Matrix
from gingham.backends import FloatArray
from gingham.biclusters import CHANCE_SCORE, Membership, findings, merge_overlapping, merged
from gingham.interfaces import Biclusterer, Context
from gingham.plugins.submethod_fields import coerce_to_list, create_submethods_field
from gingham.registry import ByName

DEFAULT_METHODS = ["isa", "las", "ica", "plaid"]
_MAX_SEARCHES = 100

BaseMethod = Annotated[Biclusterer, ByName(Biclusterer)]
BaseMethods = Annotated[list[BaseMethod], BeforeValidator(coerce_to_list), Field(min_length=1)]


class Consensus(Biclusterer):
    """An ensemble of biclusterers, in which every search has one vote."""

    name = "consensus"
    summary = "Biclusters that several methods or seeds find, with rows and columns by vote."
    # The planner also checks these capabilities on every base method.
    accepts_missing = runs_on_gpu = thread_safe = True
    chance_score = CHANCE_SCORE

    methods: BaseMethods = create_submethods_field(
        DEFAULT_METHODS,
        "The base biclusterers that vote. If all are the same method, its score is used. Otherwise "
        "the default score is used, which detects mean shifts but not cheng-church's coherence.",
    )
    repeats: StrictInt = Field(
        1,
        ge=1,
        description="Number of searches per method. Every search has its own seed and vote.",
    )
    at_least: Annotated[StrictInt, Field(ge=1)] | None = Field(
        None,
        description="Minimum number of searches that must find a bicluster. The default is half of "
        "the searches, and at least two.",
    )
    min_similarity: float = Field(
        0.25,
        gt=0,
        le=1,
        description="Minimum Jaccard index of two biclusters' elements for them to count as "
        "versions of the same bicluster.",
    )
    majority: float = Field(
        0.5,
        ge=0,
        lt=1,
        description="A row or column must be in more than this fraction of a bicluster's versions.",
    )
    top: StrictInt = Field(
        100, ge=1, le=1000, description="Number of top-scoring biclusters per search that vote."
    )
    max_overlap: float = Field(
        0.5,
        ge=0,
        lt=1,
        description="Drop a bicluster if more than this fraction of it overlaps higher-scoring "
        "biclusters.",
    )

    @property
    def _search_count(self) -> int:
        return len(self.methods) * self.repeats

    @property
    def _has_comparable_scores(self) -> bool:
        first_method = self.methods[0]
        return first_method.chance_score == CHANCE_SCORE and all(
            type(method) is type(first_method) for method in self.methods
        )

    @model_validator(mode="after")
    def _validate_search_count(self) -> Self:
        if not 2 <= self._search_count <= _MAX_SEARCHES:
            raise ValueError(
                f"methods x repeats is {self._search_count}, but a consensus needs 2 to "
                f"{_MAX_SEARCHES} searches; change methods or repeats"
            )
        if (self.at_least or 0) > self._search_count:
            raise ValueError(
                f"at_least={self.at_least} exceeds the {self._search_count} searches; lower it"
            )
        return self

    def settled(self, matrix: Matrix) -> Self:
        """Resolve the defaults of every base method."""
        return self.model_copy(
            update={"methods": [method.settled(matrix) for method in self.methods]}
        )

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        """Run the searches, group matching biclusters, and vote on their rows and columns."""
        voters = [method for method in self.methods for _ in range(self.repeats)]
        seeds = context.rng("members").integers(2**32, size=len(voters)).tolist()
        searches = [
            _run_search(method, seed, matrix, context)
            for method, seed in zip(voters, seeds, strict=True)
        ]
        context.details["searches"] = [record for _, record in searches]
        candidates_by_search = [biclusters[: self.top] for biclusters, _ in searches]
        min_votes = self.at_least or max(2, (len(voters) + 1) // 2)
        consensus = []
        for group in _group_versions(candidates_by_search, self.min_similarity, min_votes):
            names = list(dict.fromkeys(voters[search_index].name for search_index in group))
            combined = _combine_by_vote(list(group.values()), self.majority, matrix.shape)
            details = {"votes": len(group), "methods": names}
            score = np.median([version.score for version in group.values()]).item()
            consensus.append(replace(combined, score=score, details=details))
        if self._has_comparable_scores:
            return merge_overlapping(
                [bicluster for bicluster in consensus if min(bicluster.shape)], self.max_overlap
            )
        return merged(consensus, matrix, context, self.max_overlap)


def _run_search(
    method: Biclusterer, seed: int, matrix: Matrix, context: Context
) -> tuple[list[Bicluster], dict[str, Any]]:
    """Return a base method's biclusters in descending order of its score, and a search record."""
    method_context = replace(context, seed=seed, notes=[], details={})
    biclusters = findings(method, matrix, method_context)
    notes = (f"{method.name}: {note}" for note in method_context.notes)
    context.notes.extend([note for note in notes if note not in context.notes])
    record = {
        "method": method.name,
        "seed": seed,
        "candidates": len(biclusters),
        "details": method_context.details,
    }
    return biclusters, record


def _group_versions(
    candidates_by_search: list[list[Bicluster]], min_similarity: float, min_votes: int
) -> Iterator[dict[int, Bicluster]]:
    """Yield disjoint groups of matching biclusters, keyed by search index, center first."""
    pool = [bicluster for candidates in candidates_by_search for bicluster in candidates]
    search_indices = np.repeat(
        np.arange(len(candidates_by_search)),
        [len(candidates) for candidates in candidates_by_search],
    )
    rows = Membership([bicluster.rows for bicluster in pool])
    columns = Membership([bicluster.columns for bicluster in pool])
    element_counts, is_unassigned = rows.sizes * columns.sizes, np.ones(len(pool), bool)

    def find_matches(index: int) -> dict[int, float]:
        """Map every search's unassigned bicluster closest to `pool[index]` to its Jaccard index."""
        overlaps = columns.count_intersections(index, slice(None)) * is_unassigned
        neighbors = np.flatnonzero(overlaps)
        overlaps = overlaps[neighbors] * rows.count_intersections(index, neighbors)
        similarity = overlaps / (element_counts[index] + element_counts[neighbors] - overlaps)
        best_by_search: dict[int, tuple[int, float]] = {search_indices[index]: (index, 1.0)}
        for i in np.argsort(-similarity, kind="stable")[: (similarity >= min_similarity).sum()]:
            best_by_search.setdefault(search_indices[neighbors[i]], (neighbors[i], similarity[i]))
        return dict(best_by_search.values())

    for center in sorted(range(len(pool)), key=lambda index: -sum(find_matches(index).values())):
        if is_unassigned[center] and len(group := list(find_matches(center))) >= min_votes:
            is_unassigned[group] = False
            yield {int(search_indices[i]): pool[i] for i in group}


def _combine_by_vote(
    versions: list[Bicluster], majority: float, shape: tuple[int, int]
) -> Bicluster:
    """Return the rows and columns that are in more than the fraction `majority` of `versions`.

    The weights are vote fractions, negated for the rows that have the minority sign.
    """
    signs = np.array([_compute_row_signs(version, shape[0]) for version in versions])
    signs[signs @ signs[0] < 0] *= -1  # Methods may use opposite sign conventions.
    row_votes = abs(signs).mean(axis=0)
    column_votes: FloatArray = np.bincount(
        np.concatenate([version.columns for version in versions])
    ) / len(versions)
    rows, columns = (np.flatnonzero(votes > majority) for votes in (row_votes, column_votes))
    row_signs = np.where(signs[:, rows].sum(axis=0) < 0, -1, 1)
    weights = row_votes[rows] * (row_signs if row_signs.sum() >= 0 else -row_signs)
    return Bicluster(rows, columns, row_weights=weights, column_weights=column_votes[columns])


def _compute_row_signs(bicluster: Bicluster, row_count: int) -> FloatArray:
    """Return the sign of every matrix row's weight, or 0 for a row outside `bicluster`."""
    signs, weights = np.zeros(row_count), bicluster.row_weights
    signs[bicluster.rows] = 1 if weights is None else np.where(weights < 0, -1, 1)
    return signs
