"""A fast sort of nonnegative floats with small integer tags."""

import numpy as np

from gingham.backends import FloatArray, IntArray


def sort_with_tags(
    values: FloatArray, tags: IntArray, tag_count: int
) -> tuple[FloatArray, IntArray]:
    """Sort `values` along the last axis, and permute `tags` with them.

    Each tag is packed into the low mantissa bits of its value, which is three times as fast as an
    argsort. Those bits of the value are lost.

    Parameters
    ----------
    values : FloatArray of shape (..., value_count)
        Nonnegative float64 values.
    tags : IntArray of shape (value_count,)
        Integers in `range(tag_count)`.
    tag_count : int
        Number of possible tags.

    Returns
    -------
    sorted_values : FloatArray of shape (..., value_count)
    sorted_tags : IntArray of shape (..., value_count)
    """
    tag_mask = (1 << tag_count.bit_length()) - 1
    packed = np.bitwise_and(values.view(np.int64), ~tag_mask, order="C")
    packed |= tags
    packed.sort()
    tags = packed & tag_mask
    packed ^= tags
    return packed.view(float), tags
