"""Split points of peak probability contrasts: the height per site that best separates classes."""

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.backends.jit import kernel
from gingham.plugins.preparation.spectra.tagged_sort import sort_with_tags


def find_split_points(heights: FloatArray, labels: IntArray) -> FloatArray:
    """Find the height threshold that maximizes the class contrast at each site.

    The contrast is the sum of absolute deviations, from their mean, of the classes' fractions below
    the threshold. For two classes it is the absolute difference of the fractions. Among tied
    thresholds, the lowest is selected.

    Parameters
    ----------
    heights : FloatArray of shape (spectrum_count, site_count)
        Peak heights, with 0 where a spectrum has no peak.
    labels : IntArray of shape (spectrum_count,)
        The class of each spectrum.

    Returns
    -------
    FloatArray of shape (site_count,)
        The midpoint of two adjacent heights, or 0 to split by the presence of any peak.
    """
    _, class_indices, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sorted_heights, sorted_classes = sort_with_tags(heights.T, class_indices, len(class_sizes))
    split_points = np.zeros(len(sorted_heights))
    _maximize_contrasts(
        sorted_heights, sorted_classes, 1 / class_sizes, np.empty(len(class_sizes)), split_points
    )
    return split_points


@kernel
def _maximize_contrasts(
    sorted_heights: FloatArray,
    class_indices: IntArray,
    class_weights: FloatArray,
    class_fractions: FloatArray,
    split_points: FloatArray,
) -> None:
    """Write each site's threshold to `split_points`. `class_fractions` is a buffer."""
    for site in range(len(sorted_heights)):
        max_contrast = mean_fraction = 0.0
        for k in range(len(class_fractions)):
            class_fractions[k] = 0
        for rank in range(sorted_heights.shape[1] - 1):
            label = class_indices[site, rank]
            class_fractions[label] += class_weights[label]
            mean_fraction += class_weights[label] / len(class_fractions)
            contrast = 0.0
            for k in range(len(class_fractions)):
                contrast += abs(class_fractions[k] - mean_fraction)
            lower, upper = sorted_heights[site, rank], sorted_heights[site, rank + 1]
            if contrast > max_contrast + 1e-9 and lower < upper:
                max_contrast, split_points[site] = contrast, (lower + upper) / 2 if lower else 0.0
