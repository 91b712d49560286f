"""The resolution of an evaluation's defaults, and its validation against the study design."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gingham.backends import IntArray
from gingham.errors import GinghamError, format_value
from gingham.folds.design import Design
from gingham.interfaces import (
    Classifier,
    ExtractionStep,
    FeatureStep,
    Method,
    Preparation,
    SampleStep,
    Selector,
)
from gingham.registry import resolve_method
from gingham.selection.adjustment.adjuster import Adjuster
from gingham.selection.evaluation.procedure import Procedure
from gingham.selection.evaluation.settings import (
    BOOTSTRAP_REPEATS,
    DEFAULT_SIZES,
    UNEVALUATED_SIZE,
    Evaluation,
)
from gingham.selection.evaluation.splits import get_held_out_partition, split_by_partition

MAX_FOLD_BYTES = 8 << 30


def resolve_procedure(
    selector: Selector,
    evaluation: Evaluation | None,
    steps: list[Preparation],
    design: Design,
    feature_count: int,
) -> Procedure:
    """Create the procedure of `selector`, with its classifier and panel sizes resolved.

    Parameters
    ----------
    selector : Selector
    evaluation : Evaluation or None
    steps : list of Preparation
        The preprocessing steps to fit in each fold.
    design : Design
    feature_count : int

    Returns
    -------
    Procedure

    Raises
    ------
    GinghamError
        If a method does not support the number of classes, or one fold needs more than
        `MAX_FOLD_BYTES`.
    """
    requested_classifier = evaluation.classifier if evaluation else None
    classifier = requested_classifier or resolve_method(Classifier, selector.classifier())
    sizes = resolve_sizes(selector, evaluation, feature_count)
    if selector.runs_inner_folds:
        overrides = {"sizes": [selector.size]} if selector.size else {}
        selector = selector.bind_evaluation(
            (evaluation or Evaluation()).model_copy(update=overrides)
        )
        sizes = [feature_count]
    elif selector.decides_size and sizes != [feature_count]:
        # An explicit size makes the selector rank beyond its stopping criterion.
        selector = selector.model_copy(update={"size": sizes[-1]})
    adjuster = Adjuster.from_design(design) if is_adjusted(design, evaluation) else None
    procedure = Procedure(steps, selector, classifier, sizes, len(design.class_names), adjuster)
    if len(design.class_names) > 2 and (
        name := find_two_class_method([*selector.list_methods(), classifier])
    ):
        raise GinghamError(
            f"{name} compares two classes, but labels has {len(design.class_names)}; use a "
            "multiclass method such as anova or kruskal, or set the other labels to missing"
        )
    required_bytes = procedure.estimate_fold_bytes(len(design.labels), feature_count)
    if required_bytes > MAX_FOLD_BYTES:
        raise GinghamError(
            f"one fit of {selector.name} and {classifier.name} would take {required_bytes >> 30} "
            f"GiB, over the limit of {MAX_FOLD_BYTES >> 30} GiB; use anova and logistic, or less "
            "data"
        )
    return procedure


def is_adjusted(design: Design, evaluation: Evaluation | None) -> bool:
    """Return whether the effects of batches or covariates are removed from the features."""
    return (design.has_batches or design.has_covariates) and (not evaluation or evaluation.adjust)


def find_two_class_method(methods: Sequence[Method]) -> str | None:
    """Return the name of the first of `methods` that supports only two classes, if any."""
    return next(
        (method.name for method in methods if getattr(method, "two_classes_only", False)), None
    )


def check_steps(steps: Sequence[Method]) -> None:
    """Raise `GinghamError` if one of `steps` cannot be fitted to a fold's training rows alone."""
    for step in steps:
        if not isinstance(step, SampleStep | FeatureStep | ExtractionStep):
            raise GinghamError(
                f"{step.name} cannot be fitted inside the folds, so it could leak held-out data; "
                "with samples in rows, use normalize, log2, impute, scale or a filter"
            )


def resolve_evaluation(
    evaluation: Evaluation, procedure: Procedure, design: Design, notes: list[str]
) -> Evaluation:
    """Validate `evaluation` against `design`, and return a copy with its defaults resolved.

    Parameters
    ----------
    evaluation : Evaluation
    procedure : Procedure
        Supplies the classifier and the sizes, unless its selector chooses them in each fold.
    design : Design
    notes : list of str
        Receives a caveat if a class is smaller than the number of outer folds.

    Returns
    -------
    Evaluation

    Raises
    ------
    GinghamError
        If the settings contradict each other, or the scheme does not suit the design.
    """
    scheme, class_sizes = evaluation.scheme, design.class_unit_counts
    partition = get_held_out_partition(design, evaluation)
    if partition is not None:
        _check_partition(design, partition, scheme)
    elif design.sites is not None:  # The outer splits treat each site as one unit.
        design = replace(design, units=design.sites)
        class_sizes, site_count = design.class_unit_counts, len(design.unit_class_counts)
        if evaluation.outer == Evaluation().outer:
            evaluation = evaluation.model_copy(update={"outer": min(evaluation.outer, site_count)})
    unit_noun = "groups" if design.has_groups else "samples"
    smallest_name = format_value(design.class_names[class_sizes.argmin()])
    smallest_class = f"{smallest_name} has {class_sizes.min()} {unit_noun}"
    if scheme != "holdout" and evaluation.held_out != Evaluation().held_out:
        raise GinghamError(
            f"evaluate.held_out does not apply to {scheme}; set evaluate.scheme to holdout"
        )
    if scheme.startswith("leave"):
        expected_scheme = "leave-one-group-out" if design.has_groups else "leave-one-out"
        if scheme != expected_scheme and partition is None:
            cause = "would split the groups" if design.has_groups else "needs groups, such as sites"
            raise GinghamError(f"evaluate.scheme: {scheme} {cause}; use {expected_scheme}")
        if (evaluation.repeats or 1) > 1:
            raise GinghamError(
                f"evaluate.repeats: {scheme} holds out the same samples in every repeat; "
                "remove repeats"
            )
    elif scheme == "holdout" and class_sizes.min() * evaluation.held_out < 1:
        raise GinghamError(
            f"evaluate.held_out: the class {smallest_class}, so none might be held out; raise "
            f"held_out to {math.ceil(100 / class_sizes.min()) / 100}, or use cross-validation"
        )
    elif scheme == "cross-validation" and evaluation.outer > (
        unit_count := len(design.unit_class_counts)
    ):
        raise GinghamError(
            f"evaluate.outer: {unit_count} {unit_noun} cannot be split into {evaluation.outer} "
            f"folds; set outer to at most {unit_count}"
        )
    elif scheme == "cross-validation" and evaluation.outer > class_sizes.min():
        notes.append(
            f"The class {smallest_class}, too few to be held out in each of {evaluation.outer} "
            "folds. Performance is pooled over the folds, and is very uncertain for that class."
        )
    selector_runs_inner_folds = procedure.selector and procedure.selector.runs_inner_folds
    resolved_fields = {
        **(
            {}
            if selector_runs_inner_folds
            else {"classifier": procedure.classifier, "sizes": procedure.sizes}
        ),
        "repeats": evaluation.repeats or (BOOTSTRAP_REPEATS if scheme == "bootstrap" else 1),
        "positive": design.class_names[1] if len(design.class_names) == 2 else None,
    }
    return evaluation.model_copy(update=resolved_fields)


def _check_partition(design: Design, partition: IntArray, scheme: str) -> None:
    """Check that each class has two training units whichever subset of `partition` is held out."""
    if not partition.any():
        raise GinghamError(
            f"evaluate.scheme: {scheme} needs two or more batches; pass batches, such as sites"
        )
    for train in split_by_partition(design, partition)[0]:
        unit_counts = np.count_nonzero(
            design.unit_class_counts[np.unique(design.units[train > 0])], axis=0
        )
        if unit_counts.min() < 2:
            name = format_value(design.class_names[unit_counts.argmin()])
            raise GinghamError(
                f"evaluate.scheme: a split of {scheme} would train on {unit_counts.min()} "
                f"{'group' if design.has_groups else 'sample'}(s) of the class {name}, because "
                "the others are in the held-out batch; use cross-validation with batches"
            )


def resolve_sizes(
    selector: Selector, evaluation: Evaluation | None, feature_count: int
) -> list[int]:
    """Return the candidate panel sizes: distinct, ascending and at most `feature_count`.

    Raises
    ------
    GinghamError
        If `selector.size` and `evaluation.sizes` are both set and disagree.
    """
    return sorted(
        {min(size, feature_count) for size in _get_raw_sizes(selector, evaluation, feature_count)}
    )


def _get_raw_sizes(
    selector: Selector, evaluation: Evaluation | None, feature_count: int
) -> Sequence[int]:
    """Return the requested sizes, or else the defaults. They may exceed `feature_count`."""
    requested_sizes = evaluation and evaluation.sizes
    if selector.size and requested_sizes and requested_sizes != [min(selector.size, feature_count)]:
        raise GinghamError(
            f"{selector.name}.size and evaluate.sizes disagree; set only one of them"
        )
    if selector.size or requested_sizes:
        return requested_sizes or [selector.size or 0]
    if selector.decides_size:
        return [feature_count]
    if evaluation is None:
        return [UNEVALUATED_SIZE]
    return [size for size in DEFAULT_SIZES if size <= selector.max_default_size] or [1]
