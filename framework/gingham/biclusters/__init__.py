"""Plugin API for scoring, merging and comparing biclusters, independent of the search method."""

from gingham.biclusters.background.dense import Background, fit_background
from gingham.biclusters.candidates import findings, merged
from gingham.biclusters.membership import Membership
from gingham.biclusters.merge import merge_overlapping
from gingham.biclusters.metrics import s1, s2
from gingham.biclusters.scoring.dense import CHANCE_SCORE, BlockScorer, Scorer, scorer_for
from gingham.biclusters.scoring.z_scores import robust_z_scores, search_z_scores
from gingham.data.statistics import log_choices, quantile

__all__ = [
    "CHANCE_SCORE",
    "Background",
    "BlockScorer",
    "Membership",
    "Scorer",
    "findings",
    "fit_background",
    "log_choices",
    "merge_overlapping",
    "merged",
    "quantile",
    "robust_z_scores",
    "s1",
    "s2",
    "scorer_for",
    "search_z_scores",
]
