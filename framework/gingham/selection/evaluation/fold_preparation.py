"""The preprocessing steps that are fitted to each fold's training rows before ranking."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from gingham.folds.batch import ColumnMap, Folds
from gingham.interfaces import ExtractionStep, FeatureStep, Preparation, SampleStep
from gingham.interfaces.stages import Derivation, FittedStep, Stage


def preprocess_folds(
    folds: Folds, steps: Sequence[Preparation]
) -> Iterator[tuple[slice, Folds, list[Stage]]]:
    """Fit and apply `steps` in each of `folds`.

    A `FeatureStep` adjusts all folds as one batch. Any other step produces a separate matrix for
    each fold, after which the folds are yielded individually.

    Parameters
    ----------
    folds : Folds
    steps : sequence of Preparation

    Yields
    ------
    fold_slice : slice
        The range of `folds` that the item covers.
    preprocessed_folds : Folds
    stages : list of Stage
        The transformations that produced the matrix of `preprocessed_folds`.
    """
    for step_index, step in enumerate(steps):
        if isinstance(step, FeatureStep):
            folds = step.adjust(folds)
            continue
        for fold_index in range(len(folds)):
            fold_slice = slice(fold_index, fold_index + 1)
            if isinstance(step, ExtractionStep):
                fold, stages = _apply_extraction_step(folds[fold_slice], step)
            else:
                assert isinstance(step, SampleStep)
                fold, stages = _apply_sample_step(folds[fold_slice], step)
            for _, preprocessed, later_stages in preprocess_folds(fold, steps[step_index + 1 :]):
                yield fold_slice, preprocessed, stages + later_stages
        return
    yield slice(0, len(folds)), folds, []


def _apply_sample_step(fold: Folds, step: SampleStep) -> tuple[Folds, list[Stage]]:
    """Fit `step` to the training rows of a single fold, and transform all rows."""
    input_map, rows = fold.build_column_map(), fold.backend.to_host(fold.row_indices)[0]
    values, keep_mask = input_map.apply(fold.samples.host_values), ~np.isnan(input_map.factor)
    fitted_step = FittedStep(step, step.fit(values[rows][:, keep_mask]), keep_mask)
    is_training = np.isin(np.arange(len(values)), rows)
    # Separate calls prevent a step from leaking held-out rows into training rows by accident.
    for row_mask in (is_training, ~is_training):
        if row_mask.any() and keep_mask.any():
            values[row_mask] = fitted_step.apply(values[row_mask])
    return (
        fold.replace_values(values).filter_features(fold.backend.to_device(keep_mask[None])),
        [input_map, fitted_step],
    )


def _apply_extraction_step(fold: Folds, step: ExtractionStep) -> tuple[Folds, list[Stage]]:
    """Fit `step` to the training rows of a single fold, and derive features for all rows."""
    samples, inputs, input_map = fold.samples, np.arange(fold.feature_count), None
    if fold.is_preprocessed:
        full_map = fold.build_column_map()
        inputs = np.flatnonzero(~np.isnan(full_map.factor))
        input_map = ColumnMap(*(array[inputs] for array in full_map))
        names = [samples.feature_names[index] for index in inputs.tolist()]
        surveys = step.survey(input_map.apply(samples.host_values[:, inputs]), names)
    else:
        surveys = samples.get_surveys(step)
    rows, labels = (fold.backend.to_host(array)[0] for array in (fold.row_indices, fold.labels))
    fitted_state = step.fit([surveys[row] for row in rows.tolist()], labels.copy())
    stage = Derivation(step, fitted_state, inputs, input_map, samples.feature_names)
    return stage.create_fold(fold, step.transform(surveys, fitted_state)), [stage]
