"""Seriation by correspondence analysis."""

from gingham.backends import Patterns
from gingham.bands import Orders, argsort_keys
from gingham.interfaces import Context
from gingham.plugins.banders.base import BatchBander
from gingham.plugins.banders.correspondence import compute_leading_axes

HILL_1974 = (
    "Hill MO (1974). Correspondence analysis: a neglected multivariate method. "
    "Applied Statistics 23:340-354."
)
_CONVERGENCE_NOTE = (
    "The first axis of correspondence analysis did not converge; "
    "use the multistart method for a band this long."
)


class Spectral(BatchBander):
    """Spectral seriation by correspondence analysis."""

    name = "spectral"
    summary = "Order by the first axis of correspondence analysis."
    citation = HILL_1974

    def order_both_axes(self, patterns: Patterns, context: Context) -> Orders:
        """Sort the rows and the columns by their coordinates on the first axis."""
        # The eigenproblem has size column_count, so make the columns the shorter axis.
        if patterns.shape[1] < patterns.shape[2]:
            return self.order_both_axes(patterns.transpose_matrices(), context)[::-1]
        axes = compute_leading_axes(patterns, context.rng(), exact=True)
        if axes.is_unconverged.any() and _CONVERGENCE_NOTE not in context.notes:
            context.notes.append(_CONVERGENCE_NOTE)
        return argsort_keys(context.xp, axes.rows[..., 0]), argsort_keys(
            context.xp, axes.columns[..., 0]
        )
