"""The steps that the regularization path solvers share.

A solver visits a decreasing sequence of penalties. At each one it warm-starts from the previous
solution, optimizes over the active set of the sequential strong rule (Tibshirani et al. 2012), and
then checks the Karush-Kuhn-Tucker (KKT) conditions of all other features.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.backends.jit import helper

# The default path has 100 penalties. Newton's method can diverge with longer steps between them.
_MIN_PENALTY_RATIO, _DEFAULT_STEP_COUNT = 0.01, 99
# Rounding error can raise the coefficient of a selected feature's duplicate up to this size.
_MIN_COEFFICIENT = 1e-6


class RegularizationPath(NamedTuple):
    """Where each feature enters a regularization path, and the solution at its end.

    Attributes
    ----------
    entry_penalties : FloatArray of shape (feature_count,)
        The first penalty at which each feature has a nonzero coefficient, or 0 if there is none.
    entry_coefficients : FloatArray of shape (feature_count,)
        Each feature's coefficient at its entry penalty.
    coefficients : FloatArray of shape (class_count, feature_count)
        The solution at the last penalty visited, for the classes that are fitted jointly.
    """

    entry_penalties: FloatArray
    entry_coefficients: FloatArray
    coefficients: FloatArray

    @classmethod
    def from_shape(cls, class_count: int, feature_count: int) -> Self:
        """Create a path of zeros for a solver to fill in."""
        return cls(
            np.zeros(feature_count), np.zeros(feature_count), np.zeros((class_count, feature_count))
        )


def make_penalty_grid(
    gradient_magnitudes: FloatArray, penalty_factors: FloatArray, final_penalty: float | None
) -> FloatArray:
    """Return penalties that decrease geometrically from the smallest one that selects nothing.

    Parameters
    ----------
    gradient_magnitudes : FloatArray of shape (feature_count,)
        The absolute gradient of the loss where all coefficients are 0.
    penalty_factors : FloatArray of shape (feature_count,)
    final_penalty : float or None
        The last penalty. None ends the grid at 1% of the first penalty, or lower if some features
        have small penalty factors.

    Returns
    -------
    FloatArray of shape (penalty_count,)
        Empty if no feature can enter the model.
    """
    max_penalty = float((gradient_magnitudes / penalty_factors).max())
    if max_penalty <= (final_penalty or 0) or gradient_magnitudes.max() <= 1e-9:
        return np.zeros(0)
    # A few very small penalty factors must not end the grid before the other features can enter.
    final_penalty = final_penalty or _MIN_PENALTY_RATIO * min(
        max_penalty, float(gradient_magnitudes.max() / np.median(penalty_factors))
    )
    step_count = math.ceil(
        _DEFAULT_STEP_COUNT * math.log(final_penalty / max_penalty, _MIN_PENALTY_RATIO) - 1e-9
    )
    return np.geomspace(max_penalty, final_penalty, 1 + max(1, step_count))


@helper
def extend_active_set(
    coefficients: FloatArray,
    gradient: FloatArray,
    penalty_factors: FloatArray,
    threshold: float,
    is_active: BoolArray,
    active_set: IntArray,
    active_count: int,
) -> int:
    """Append the features that have a nonzero coefficient or a large gradient to `active_set`.

    Parameters
    ----------
    coefficients, gradient, penalty_factors : FloatArray of shape (feature_count,)
    threshold : float
        A feature is added if its absolute gradient exceeds `threshold` times its penalty factor.
    is_active : BoolArray of shape (feature_count,)
        The membership mask of the active set, updated in place.
    active_set : IntArray of shape (feature_count,)
        A buffer whose first `active_count` elements are the active features, updated in place.
    active_count : int

    Returns
    -------
    int
        The new size of the active set.
    """
    for feature in range(len(coefficients)):
        is_candidate = (
            coefficients[feature] != 0
            or abs(gradient[feature]) > threshold * penalty_factors[feature]
        )
        if is_candidate and not is_active[feature]:
            is_active[feature], active_set[active_count] = True, feature
            active_count += 1
    return active_count


@helper
def record_entries(
    path: RegularizationPath, coefficients: FloatArray, active_set: IntArray, penalty: float
) -> int:
    """Record in `path` the features whose coefficient is nonzero for the first time.

    Parameters
    ----------
    path : RegularizationPath
    coefficients : FloatArray of shape (feature_count,)
        The solution at `penalty`.
    active_set : IntArray of shape (active_count,)
    penalty : float

    Returns
    -------
    int
        The number of features that entered at `penalty`.
    """
    entered_count = 0
    for feature in active_set:
        if abs(coefficients[feature]) >= _MIN_COEFFICIENT and not path.entry_penalties[feature]:
            path.entry_penalties[feature], path.entry_coefficients[feature] = (
                penalty,
                coefficients[feature],
            )
            entered_count += 1
    return entered_count


def zero_small_coefficients(path: RegularizationPath) -> RegularizationPath:
    """Set the coefficients that are only rounding error to 0, in place, and return `path`."""
    path.coefficients[np.abs(path.coefficients) < _MIN_COEFFICIENT] = 0
    return path


@helper
def compute_dot(first: FloatArray, second: FloatArray) -> np.float32:
    """Return the dot product of two vectors, accumulated in float32 unless either is float64."""
    total = np.float32(0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
