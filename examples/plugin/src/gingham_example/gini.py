from gingham import Matrix
from gingham.backends import Array, FloatArray, IntArray
from gingham.interfaces import Context, Selector


class GiniDistance(Selector):
    name = "gini-distance"
    summary = "The ratio of within-class to overall mean distance between samples."
    runs_on_gpu = thread_safe = True

    def rank(self, samples: Matrix, labels: IntArray, context: Context) -> Array:
        xp, to_device = context.xp, context.backend.to_device

        def sum_distances(values: FloatArray) -> FloatArray:
            """Sum the pairwise distances per feature, over `row_count - 1`, by sorting."""
            row_count = len(values)
            rank_weights = 2 * xp.arange(row_count) + 1 - row_count
            return rank_weights @ xp.sort(values, axis=0) / max(row_count - 1, 1)

        values = to_device(samples.values)
        class_values = (values[to_device(labels == label)] for label in set(labels))
        within_class_distances = sum(map(sum_distances, class_values))
        return xp.argsort(within_class_distances / sum_distances(values), kind="stable")
