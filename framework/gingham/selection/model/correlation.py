"""The features that are strongly correlated with a panel's features, and could replace them."""

from gingham.backends import FloatArray, IntArray
from gingham.folds.batch import Folds

MIN_CORRELATION = 0.8
_MAX_CORRELATED_FEATURES = 3


def find_correlated_features(fold: Folds, panel: IntArray) -> list[dict[str, float]]:
    """Find the features with the largest absolute correlation with each feature of `panel`.

    Parameters
    ----------
    fold : Folds
        A single fold that trains on all samples.
    panel : IntArray of shape (1, panel_size)
        Feature indices, on the device.

    Returns
    -------
    list of dict of str to float
        For each panel feature, Pearson's r by feature name, strongest first. It has at most
        three entries, all with ``|r| >= MIN_CORRELATION``.
    """
    xp, values, squared_norms = (
        fold.xp,
        fold.samples.values,
        fold.moments.ss_total[0] * fold.row_count,
    )
    if fold.samples.has_missing:
        values = fold.standardized(xp.arange(fold.feature_count)[None], dtype=float)[0]
        squared_norms = fold.row_count**2.0
    # Only one operand of the product must be centered, so `values` can be the raw matrix.
    scales = 1 / xp.sqrt(xp.where(fold.usable_mask[0], squared_norms, xp.inf))
    # The block size is fixed, so that rounding does not depend on the thread count.
    block_size = max(1, min(100, (1 << 21) // fold.feature_count))

    def search_blocks(block_indices: range) -> list[dict[str, float]]:
        results = []
        for block_index in block_indices:
            block_features = panel[:, block_index * block_size : (block_index + 1) * block_size]
            correlations = fold.standardized(block_features, dtype=float)[0].T @ values
            correlations *= scales
            results += _select_strongest_correlations(fold, correlations, block_features[0])
        return results

    batches = fold.backend.map_batches(
        search_blocks, -(-panel.shape[1] // block_size), 16 * block_size * fold.feature_count
    )
    return [correlated_features for batch in batches for correlated_features in batch]


def _select_strongest_correlations(
    fold: Folds, correlations: FloatArray, features: IntArray
) -> list[dict[str, float]]:
    """Return the strongest entries of each row of `correlations`, which is overwritten.

    `correlations` has the shape (len(features), feature_count).
    """
    xp, rows, matches = fold.xp, fold.xp.arange(len(features)), []
    correlations[rows, features] = 0
    if max(correlations.max(), -correlations.min()) < MIN_CORRELATION:
        return [{} for _ in range(len(features))]
    magnitudes, columns = abs(correlations), features
    for _ in range(_MAX_CORRELATED_FEATURES):
        magnitudes[rows, columns] = -1
        columns = magnitudes.argmax(axis=1)
        coefficients = xp.where(magnitudes[rows, columns] < 0, 0, correlations[rows, columns])
        matches.append(xp.stack([columns, coefficients], axis=1))
    return [
        {
            fold.samples.feature_names[int(index)]: round(r, 4)
            for index, r in pairs
            if abs(r) >= MIN_CORRELATION
        }
        for pairs in fold.backend.to_host(xp.stack(matches, axis=1)).tolist()
    ]
