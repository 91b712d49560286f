"""The matrix type that the steps of a run exchange, and utilities for its arrays."""

from gingham.data.conversion import format_missing_layer_error
from gingham.data.device import compute_min_max, get_namespace, split_row_blocks
from gingham.data.matrix import MAX_DENSE_ELEMENTS, PROTEIN_INTENSITIES, create_annotated_matrix
from gingham.data.name_patterns import (
    expand_name_patterns,
    find_prefixed_annotations,
    is_glob_pattern,
)
from gingham.data.names import has_default_names
from gingham.data.sparse import compact_csr, compute_row_mean_std, is_large_sparse, replace_csr_data
from gingham.data.statistics import select_k_smallest

__all__ = [
    "MAX_DENSE_ELEMENTS",
    "PROTEIN_INTENSITIES",
    "compact_csr",
    "compute_min_max",
    "compute_row_mean_std",
    "create_annotated_matrix",
    "expand_name_patterns",
    "find_prefixed_annotations",
    "format_missing_layer_error",
    "get_namespace",
    "has_default_names",
    "is_glob_pattern",
    "is_large_sparse",
    "replace_csr_data",
    "select_k_smallest",
    "split_row_blocks",
]
