"""The normalization, ordering and validation of class labels."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gingham.data.matrix import Matrix
from gingham.errors import GinghamError, format_names, format_unknown_name, format_value
from gingham.folds.design import Design
from gingham.selection.outcomes.permutation import LabelPermuter

MAX_CLASSES = 100
# A labeling and its complement have the same score, so p >= 2 / labeling_count.
_MIN_LABELINGS = 40
_WORD_PATTERN = re.compile(r"[A-Z]{2,}s\b|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|(?<![/-])[-\u2212]$")
# The words for a control, from the weakest to the strongest evidence. The stronger one decides
# between "triple negative" and "normal", or "normal pressure hydrocephalus" and "control".
_CONTROL_PATTERNS = tuple(
    map(
        re.compile,
        (
            r"neg(ative)?|[-\u2212]|false|absent|no|not|non.*|no(t?tumou?r|cancer|disease).*|without|free"
            r"|un|pre(treat.*|op.*|dose)?|before|nc|cn|con|nat|adjacent|naive|ref(erence)?|parental",
            r"normals?|normo.+|benign|wt|wild(type)?|baseline|hc|hv|veh|saline|pbs|scrambled?"
            r"|un(treated|affected|infected|exposed|stimulated|impaired|vaccinated)",
            r"(healthy|normal|neg|negative|si|sh|sg)?(controls?|ctrls?|ctl|ctr|cntrl)|healthy"
            r"|placebo|vehicle|dmso|mock|sham",
        ),
    )
)
_NEGATIONS = frozenset({"non", "not", "no", "un", "ab"})
# Diagnoses that are named by a negation or a prefix.
_DIAGNOSIS_PATTERN = re.compile(
    r"non[\W_]?(small|hodgkin|alcoholic)|triple[\W_]?neg(ative)?"
    r"|pre[\W_]?(eclamp|diabet|term|cancer|malignan)",
    re.IGNORECASE,
)
_BOOLEAN_SPELLINGS = {"True": ("true", "yes", "on"), "False": ("false", "no", "off")}


def drop_unlabeled_samples(matrix: Matrix, notes: list[str]) -> Matrix:
    """Drop the samples without a label, and merge labels that differ only in case.

    Parameters
    ----------
    matrix : Matrix of shape (sample_count, feature_count)
        It has the row annotation "labels", and optionally "groups" and "batches".
    notes : list of str
        Receives the dropped samples and the merged labels.

    Returns
    -------
    Matrix of shape (labeled_count, feature_count)

    Raises
    ------
    GinghamError
        If no sample has a label, or a labeled sample lacks its group or batch.
    """
    labels = _normalize_case(matrix.row_annotations["labels"], notes)
    matrix = matrix.replace(row_annotations={**matrix.row_annotations, "labels": labels})
    unlabeled = [name for name, label in zip(matrix.row_names, labels, strict=True) if not label]
    if len(unlabeled) == len(labels):
        raise GinghamError(
            "labels: no sample has a label; pass the column or the file that contains the labels"
        )
    if unlabeled:
        notes.append(
            f"{len(unlabeled)} sample(s) have no label and were excluded: "
            f"{format_names(unlabeled, 5)}."
        )
        matrix = matrix.take(np.flatnonzero(list(map(bool, labels))), np.arange(matrix.shape[1]))
    for annotation in ("groups", "batches"):
        for name, value in zip(
            matrix.row_names, matrix.row_annotations.get(annotation, ()), strict=False
        ):
            if not value:
                raise GinghamError(
                    f"{annotation}: the sample {format_value(name)} has a missing value; pass one "
                    "value per sample"
                )
    return matrix


def order_classes(labels: Sequence[str], positive: str | None) -> list[str]:
    """Return the distinct labels in sorted order, but with the positive one of two last.

    Parameters
    ----------
    labels : sequence of str
        The label of each sample.
    positive : str or None
        The positive class. None chooses the class whose label has no word for a control.

    Returns
    -------
    list of str

    Raises
    ------
    GinghamError
        If there are too few or too many classes, or `positive` is not one of two classes.
    """
    classes = sorted(set(labels), key=_get_sort_key)
    if len(classes) == 1:
        raise GinghamError(
            f"labels: every sample is {format_value(classes[0])}; pass labels of two or more "
            "classes"
        )
    if len(classes) > MAX_CLASSES or len(classes) > max(2, len(labels) / 2):
        raise GinghamError(
            f"labels has {len(classes)} distinct values for {len(labels)} samples; pass class "
            f"labels (at most {MAX_CLASSES} classes), not names or measurements"
        )
    if positive is None:
        is_reversed = len(classes) == 2 and _score_control(*classes[::-1]) > _score_control(
            *classes
        )
        return classes[::-1] if is_reversed else classes
    if len(classes) > 2:
        raise GinghamError(
            f"evaluate.positive requires two classes, but labels has {len(classes)}; remove it"
        )
    # YAML parses yes, no, on and off as booleans.
    spellings = _BOOLEAN_SPELLINGS.get(positive, (positive.casefold(),))
    if not any(name.casefold() in spellings for name in classes):
        raise GinghamError(f"evaluate.positive: {format_unknown_name('class', positive, classes)}")
    return sorted(classes, key=lambda name: name.casefold() in spellings)


def check_design(design: Design, matrix: Matrix, min_class_size: int, notes: list[str]) -> None:
    """Check that `design` permits splitting and permuting the labels.

    Parameters
    ----------
    design : Design
    matrix : Matrix
        Supplies the group names for the notes.
    min_class_size : int
        The number of units (groups, or else samples) that each class needs.
    notes : list of str
        Receives the restrictions of the permutation test.

    Raises
    ------
    GinghamError
        If a class is too small, or class is completely confounded with batch.
    """
    class_sizes = design.class_unit_counts
    if class_sizes.min() < min_class_size:
        smallest_name = format_value(design.class_names[class_sizes.argmin()])
        problem = f"the class {smallest_name} has {class_sizes.min()}"
        raise GinghamError(
            f"groups: {problem} group(s) but needs {min_class_size}; use groups only for dependent "
            "samples, such as those of one patient, and pass sites or runs as batches"
            if design.has_groups
            else f"labels: {problem} sample(s) but needs {min_class_size}; correct its spelling, "
            "merge it with another class, or set its labels to missing to exclude it"
        )
    _check_labeling_count(design, notes)
    if design.is_mixed.all():
        notes.append("Every group has several classes, so labels are permuted within groups.")
    elif design.is_mixed.any():
        groups = np.array(matrix.row_annotations["groups"])[design.is_mixed[design.units]]
        notes.append(
            f"{design.is_mixed.sum()} group(s) have several classes "
            f"({format_names(dict.fromkeys(groups.tolist()), 5)}); check their labels. Their "
            "labels are permuted within the group, and those of the other groups are permuted "
            "between groups."
        )


def _check_labeling_count(design: Design, notes: list[str]) -> None:
    """Report a design that has too few distinct permutations for a small p-value."""
    is_unrestricted = not (design.has_groups or design.has_batches)
    # Without restrictions, n samples have at least n labelings.
    if is_unrestricted and len(design.labels) >= _MIN_LABELINGS:
        return
    log_labeling_count = LabelPermuter(design).log_labeling_count
    if log_labeling_count >= math.log(_MIN_LABELINGS):
        return
    if len(set(zip(design.batches, design.labels, strict=True))) == design.batches.max() + 1:
        raise GinghamError(
            "batches: each batch contains one class, so class is confounded with batch; "
            "add samples of different classes that were measured in the same batch"
        )
    spans_batches = len(set(zip(design.batches, design.units, strict=True))) > len(
        design.unit_class_counts
    )
    cause = (
        " Groups that span batches exchange labels only with groups in the same batches."
        * spans_batches
    )
    notes.append(
        f"This design has only {round(math.exp(log_labeling_count))} distinct label "
        f"permutation(s), so the p-value of the permutation test cannot be very small.{cause}"
    )


def _normalize_case(labels: Sequence[str], notes: list[str]) -> list[str]:
    """Replace each label with its most frequent spelling among those that differ only in case."""
    spellings: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        canonical = spellings.setdefault(label.casefold(), label)
        if canonical != label and len(label) <= 2:  # AA, Aa and aa are different genotypes.
            raise GinghamError(
                f"labels: {canonical!r} and {label!r} differ only in case; use one spelling, or "
                "rename them if they are different classes"
            )
        if canonical != label:
            notes.append(f"The label {format_value(label)} was read as {format_value(canonical)}.")
    return [spellings[label.casefold()] for label in labels]


def _score_control(label: str, opposite_label: str) -> int:
    """Return the strength of the strongest word for a control in `label`, or 0 if it has none.

    Words that `opposite_label` also has are skipped, as WT is in "WT DMSO" against "WT drug". A
    negated word for a control, as in "not healthy", returns -1.
    """
    words, opposite_words = (
        [word.lower() for word in _WORD_PATTERN.findall(_DIAGNOSIS_PATTERN.sub(" ", text))]
        for text in (label, opposite_label)
    )
    max_strength = 0
    for previous_word, word in pairwise(["", *words]):
        stem = word.removeprefix("non")
        if (stem != word or previous_word in _NEGATIONS) and _get_control_strength(stem) > 1:
            return -1
        if word not in opposite_words:
            max_strength = max(max_strength, _get_control_strength(word))
    return max_strength


def _get_control_strength(word: str) -> int:
    """Return the 1-based index of the pattern in `_CONTROL_PATTERNS` that matches, or else 0."""
    patterns = enumerate(_CONTROL_PATTERNS, 1)
    return next((strength for strength, pattern in patterns if pattern.fullmatch(word)), 0)


def _get_sort_key(name: str) -> tuple[int, float | str, str]:
    """Sort numbers by value, followed by other names in case-insensitive order."""
    try:
        return 0, float(name), name
    except ValueError:
        return 1, name.casefold(), name
