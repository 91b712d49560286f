"""Detection of protein intensities, which have default preprocessing."""

from gingham import Matrix
from gingham.data import PROTEIN_INTENSITIES


def detect_protein_intensities(matrix: Matrix, search_kind: str) -> str | None:
    """Return the reason to apply the default proteomics steps, or None if they do not apply."""
    is_applicable = (matrix.quantity or "").startswith(PROTEIN_INTENSITIES) and search_kind in (
        "biclusterer",
        "selector",
    )
    return "The values are protein intensities" if is_applicable else None
