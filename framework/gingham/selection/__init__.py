"""Biomarker selection: the types and functions that selectors, classifiers and steps use."""

from gingham.adapters.sklearn_classifier import wrap_estimator
from gingham.folds.batch import ColumnMap, Folds
from gingham.folds.design import Design, encode_labels
from gingham.folds.moments import Moments
from gingham.folds.panel import Panel
from gingham.folds.ranking import Ranking
from gingham.interfaces.stages import Derivation, Ranked
from gingham.selection.evaluation.resampling import Resampling
from gingham.selection.evaluation.selector_dispatch import ranking_of, reduced
from gingham.selection.evaluation.settings import Evaluation
from gingham.selection.evaluation.splits import Splits, Splitter
from gingham.selection.outcomes.permutation import LabelPermuter

__all__ = [
    "ColumnMap",
    "Derivation",
    "Design",
    "Evaluation",
    "Folds",
    "LabelPermuter",
    "Moments",
    "Panel",
    "Ranked",
    "Ranking",
    "Resampling",
    "Splits",
    "Splitter",
    "encode_labels",
    "ranking_of",
    "reduced",
    "wrap_estimator",
]
