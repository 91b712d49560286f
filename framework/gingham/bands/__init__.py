"""Plugin API for seriation (banding): scores and permutation utilities for binary matrices."""

from gingham.bands.binary_input import to_binary_csr
from gingham.bands.components import by_component
from gingham.bands.permutations import (
    Orders,
    argsort_keys,
    compute_coordinates,
    compute_positions,
    create_identity_order,
    reorder_by_keys,
)
from gingham.bands.scores.banding_score import compute_axis_gbs, compute_banding_scores
from gingham.bands.scores.likelihood import PROFILES, BandFit, fit_band
from gingham.bands.scores.ordering import BandFinding, compute_gbs

__all__ = [
    "PROFILES",
    "BandFinding",
    "BandFit",
    "Orders",
    "argsort_keys",
    "by_component",
    "compute_axis_gbs",
    "compute_banding_scores",
    "compute_coordinates",
    "compute_gbs",
    "compute_positions",
    "create_identity_order",
    "fit_band",
    "reorder_by_keys",
    "to_binary_csr",
]
