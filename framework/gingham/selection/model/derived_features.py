"""Derived features, such as principal components: values, loadings and matching across folds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gingham.backends import Array, FloatArray, IntArray
from gingham.folds.batch import Folds
from gingham.interfaces.stages import Derivation, Stage
from gingham.selection.model.correlation import MIN_CORRELATION
from gingham.selection.model.serialization import decode_json, encode_json

_MAX_LOADING_ELEMENTS, _TOP_LOADING_COUNT = 2_000_000, 10


@dataclass(frozen=True)
class DerivedFeatures:
    """The features that were derived in the fit to all samples.

    Attributes
    ----------
    names : list of str
        The names of the derived features.
    samples : list of str
        The names of the samples.
    values : FloatArray of shape (sample_count, derived_count)
    sources : list of str
        The names of the features that have loadings. Empty unless the derivation is linear.
    loadings : FloatArray of shape (source_count, column_count)
        The weights of the standardized `sources` in the first `column_count` features of the
        panel. That is the full panel unless the array would exceed two million elements.
    """

    names: list[str]
    samples: list[str]
    values: FloatArray
    sources: list[str]
    loadings: FloatArray

    @classmethod
    def from_stages(
        cls, fold: Folds, stages: Sequence[Stage], panel: IntArray, sample_names: list[str]
    ) -> DerivedFeatures | None:
        """Collect the features that `stages` derived.

        Parameters
        ----------
        fold : Folds
            The single fold of the final fit, after `stages`.
        stages : sequence of Stage
        panel : IntArray of shape (panel_size,)
            Indices into the features of `fold`, on the host.
        sample_names : list of str

        Returns
        -------
        DerivedFeatures or None
            None if no stage is a `Derivation`.
        """
        if not any(isinstance(stage, Derivation) for stage in stages):
            return None
        names = fold.samples.feature_names
        return cls(
            names,
            sample_names,
            fold.samples.host_values,
            *_compute_loadings(stages, panel, len(names)),
        )

    def find_top_loadings(self) -> list[dict[str, float]] | None:
        """Return each column's ten largest loadings by source name, or None without loadings."""
        top_loadings = []
        for column in np.ascontiguousarray(self.loadings.T):
            sort_keys, last_rank = -abs(column), min(_TOP_LOADING_COUNT, len(column)) - 1
            candidates = np.flatnonzero(sort_keys <= np.partition(sort_keys, last_rank)[last_rank])
            top_indices = candidates[
                np.argsort(sort_keys[candidates], kind="stable")[:_TOP_LOADING_COUNT]
            ].tolist()
            top_loadings.append(
                {self.sources[i]: float(column[i]) for i in top_indices if column[i]}
            )
        return top_loadings or None

    def to_arrays(self) -> dict[str, Array]:
        """Return the arrays to save, by key."""
        encoded_names = encode_json([self.names, self.samples, self.sources])
        return {"names": encoded_names, "values": self.values, "loadings": self.loadings}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> DerivedFeatures | None:
        """Restore the output of `to_arrays`, or return None if `arrays` is empty."""
        if not arrays:
            return None
        names, samples, sources = decode_json(arrays["names"])
        return cls(names, samples, arrays["values"], sources, arrays["loadings"])


def _compute_loadings(
    stages: Sequence[Stage], panel: IntArray, derived_count: int
) -> tuple[list[str], FloatArray]:
    """Propagate the panel backward through the trailing linear derivations.

    Returns the `sources` and `loadings` of `DerivedFeatures`.
    """
    max_input_count = max(len(stage.offered) for stage in stages if isinstance(stage, Derivation))
    panel = panel[: max(1, _MAX_LOADING_ELEMENTS // max_input_count)]
    weights = (np.arange(derived_count)[:, None] == panel).astype(float)
    result: tuple[list[str], FloatArray] = [], np.empty((0, 0))
    for stage in reversed(stages):
        if not isinstance(stage, Derivation) or not len(panel):
            break
        if (loadings := stage.method.compute_loadings(weights, stage.learned)) is None:
            break
        order = np.argsort(stage.inputs)
        result = [stage.offered[index] for index in stage.inputs[order].tolist()], loadings[order]
        if stage is stages[0]:
            break
        weights = np.zeros((len(stage.offered), len(panel)))
        weights[stage.inputs] = (
            loadings if stage.before is None else loadings * stage.before.factor[:, None]
        )
    return result


def match_derived_features(
    panel_values: Sequence[FloatArray], final_values: FloatArray
) -> tuple[list[IntArray], int]:
    """Assign common IDs to the features that different folds derived independently.

    A fold's feature is identified with a column of `final_values` if their absolute correlation
    is at least `MIN_CORRELATION`. Matching is greedy and one-to-one. An unmatched feature has an
    ID that no other fold has.

    Parameters
    ----------
    panel_values : sequence of FloatArray of shape (sample_count, panel_size)
        The values of each fold's panel.
    final_values : FloatArray of shape (sample_count, derived_count)
        The features of the final fit, whose IDs are their column indices.

    Returns
    -------
    panel_ids : list of IntArray of shape (panel_size,)
    id_count : int
        The number of distinct IDs, including those of the final fit.
    """
    final_vectors, id_count, panel_ids = _normalize_columns(final_values), final_values.shape[1], []
    for values in panel_values:
        ids = np.arange(id_count, id_count + values.shape[1])
        correlations = abs(_normalize_columns(values).T @ final_vectors)
        for index in np.argsort(-correlations.max(axis=1), kind="stable").tolist():
            if correlations[index, best_match := correlations[index].argmax()] >= MIN_CORRELATION:
                ids[index], correlations[:, best_match] = best_match, 0
        is_unmatched = ids >= id_count
        ids[is_unmatched] = id_count + np.arange(is_unmatched.sum())
        id_count += int(is_unmatched.sum())
        panel_ids.append(ids)
    return panel_ids, id_count


def _normalize_columns(values: FloatArray) -> FloatArray:
    """Center each column and scale it to unit norm. Missing values become 0."""
    observed_counts = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    centered = np.nan_to_num(values - np.nansum(values, axis=0) / observed_counts)
    return centered / np.maximum(np.linalg.norm(centered, axis=0), 1e-300)
