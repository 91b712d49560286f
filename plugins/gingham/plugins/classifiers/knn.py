"""The k-nearest-neighbors classifier."""

from pydantic import Field, StrictInt

from gingham.backends import ArrayNamespace, FloatArray
from gingham.data import select_k_smallest
from gingham.interfaces import FittedModels
from gingham.plugins.classifiers.base import ClassWeightedClassifier
from gingham.selection import Panel


class Knn(ClassWeightedClassifier):
    """A weighted vote of the training samples that are nearest in Euclidean distance."""

    name = "knn"
    summary = "A vote of the k nearest neighbors. The nearest neighbor breaks ties."

    neighbors: StrictInt = Field(5, ge=1, description="The number of neighbors that vote.")

    def fit(self, panel: Panel) -> FittedModels:
        """Store the training samples and their weighted one-hot labels."""
        votes = panel.members * panel.compute_sample_weights(self.balanced)[:, :, None]
        return {"samples": panel.values, "votes": votes}

    def scores(self, fitted: FittedModels, values: FloatArray, xp: ArrayNamespace) -> FloatArray:
        """Return the mean vote of the neighbors, with the nearest one counted 1.0001 times."""
        samples = fitted["samples"]
        # Squared distances minus the query's squared norm, which does not affect their order.
        distances = (samples**2).sum(axis=2)[:, None] - 2 * values @ samples.swapaxes(1, 2)
        neighbor_indices = select_k_smallest(xp, distances, self.neighbors)[0]
        votes = fitted["votes"][xp.arange(len(samples))[:, None, None], neighbor_indices]
        return (votes.sum(axis=2) + 1e-4 * votes[:, :, 0]) / neighbor_indices.shape[2]

    def estimate_fit_bytes(self, row_count: int, feature_count: int) -> int:
        return 4 * row_count * (row_count + feature_count)
