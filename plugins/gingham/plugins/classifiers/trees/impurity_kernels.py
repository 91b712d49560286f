"""The impurity decrease (gain) of a batch of candidate splits of one node.

Gains are normalized to a node of weight 1. The inner loops run over the splits, so that they
vectorize.
"""

import math

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.backends.jit import helper

_ONE = np.float32(1)
_SQRT_HALF_BITS = np.float32(0.5**0.5).view(np.int32)
_MANTISSA_BITS = 23
# The coefficients of log2(m) = 2 (s + s^3 / 3 + ...) / ln 2, where s = (m - 1) / (m + 1).
_C1, _C3, _C5, _C7 = (np.float32(2 / power / math.log(2)) for power in (1, 3, 5, 7))


@helper
def compute_gini_gains(
    left_weights: IntArray, class_weights: IntArray, left_totals: IntArray, gains: FloatArray
) -> None:
    """Compute the decrease in Gini impurity of each split.

    It equals the sum over the classes of ``(left weight - expected left weight)^2``, divided by the
    product of the total weights of the two children.

    Parameters
    ----------
    left_weights : IntArray of shape (class_count, capacity)
        The weight of each class that each split sends to the left child.
    class_weights : IntArray of shape (class_count,)
        The weight of each class in the node.
    left_totals : IntArray of shape (capacity,)
        A buffer for the total weight of each left child.
    gains : FloatArray of shape (split_count,)
        The output, for the first ``split_count <= capacity`` splits.
    """
    total = _initialize_totals(left_weights, class_weights, left_totals, gains)
    inverse_total = _ONE / np.float32(total)
    for label in range(len(class_weights)):
        weights, fraction = left_weights[label], np.float32(class_weights[label]) * inverse_total
        for i in range(len(gains)):
            deviation = np.float32(weights[i]) - fraction * np.float32(left_totals[i])
            gains[i] += deviation * deviation
    for i in range(len(gains)):
        gains[i] /= np.float32(left_totals[i]) * np.float32(np.int32(total - left_totals[i]))


@helper
def compute_entropy_gains(
    left_weights: IntArray, class_weights: IntArray, left_totals: IntArray, gains: FloatArray
) -> None:
    """Compute the information gain of each split: the mutual information of child and class.

    Parameters
    ----------
    left_weights, class_weights, left_totals : IntArray
        As in `compute_gini_gains`.
    gains : FloatArray of shape (split_count,)
        The output, in bits.
    """
    total = _initialize_totals(left_weights, class_weights, left_totals, gains)
    inverse_total = _ONE / np.float32(total)
    for label in range(len(class_weights)):
        if class_weights[label]:
            _add_entropy_terms(
                left_weights[label], class_weights[label], inverse_total, _ONE, gains
            )
    _add_entropy_terms(left_totals, total, inverse_total, -_ONE, gains)


@helper
def _initialize_totals(
    left_weights: IntArray, class_weights: IntArray, left_totals: IntArray, gains: FloatArray
) -> np.int32:
    """Fill in `left_totals`, set `gains` to 0, and return the node's total weight."""
    for i in range(len(gains)):
        left_totals[i], gains[i] = 0, 0
    total = 0
    for label in range(len(class_weights)):
        weights = left_weights[label]
        total += class_weights[label]
        for i in range(len(gains)):
            left_totals[i] += weights[i]
    return np.int32(total)


@helper
def _add_entropy_terms(
    left_weights: IntArray,
    parent_weight: np.int32,
    scale: np.float32,
    sign: np.float32,
    gains: FloatArray,
) -> None:
    """Add ``sign * (f(left) + f(right) - f(parent))`` to `gains`, with f = x log2(x) of a weight.

    `scale` converts the weights to fractions of the node's total.
    """
    parent_term = compute_x_log2_x(np.float32(parent_weight) * scale)
    for i in range(len(gains)):
        left, right = (
            np.float32(left_weights[i]),
            np.float32(np.int32(parent_weight - left_weights[i])),
        )
        gains[i] += sign * (
            compute_x_log2_x(left * scale) + compute_x_log2_x(right * scale) - parent_term
        )


@helper
def compute_x_log2_x(x: np.float32) -> np.float32:
    """Return ``x * log2(x)`` to float32 precision, or 0 if `x` is 0.

    It evaluates a series, because calls of the math library's logarithm do not vectorize.
    """
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _SQRT_HALF_BITS) >> _MANTISSA_BITS)
    mantissa = np.int32(bits - (exponent << _MANTISSA_BITS)).view(np.float32)
    s = (mantissa - _ONE) / (mantissa + _ONE)
    square = s * s
    return x * (np.float32(exponent) + s * (_C1 + square * (_C3 + square * (_C5 + square * _C7))))
