from pydantic import Field

from gingham import Bicluster, Matrix
from gingham.biclusters import CHANCE_SCORE, merged
from gingham.interfaces import Biclusterer, Context


class HalfHeight(Biclusterer):
    name = "half-height"
    summary = "Alternately select the columns and the rows whose sums exceed half of the maximum."
    chance_score = CHANCE_SCORE
    runs_on_gpu = thread_safe = True

    starts: int = Field(default=100, ge=1, description="Number of random seed rows.")

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        xp, to_device = context.xp, context.backend.to_device
        values = to_device(matrix.values).astype(float)
        values -= xp.median(values, axis=1, keepdims=True)
        column_sums = values[to_device(context.rng().permutation(len(values))[: self.starts])]
        for _ in range(8):  # Each matrix product updates all starts at once.
            column_masks = column_sums > column_sums.max(axis=1, keepdims=True) / 2
            row_sums = column_masks @ values.T
            row_masks = row_sums > row_sums.max(axis=1, keepdims=True) / 2
            column_sums = row_masks @ values
        host_masks = map(context.backend.to_host, (row_masks, column_masks))
        return merged(map(Bicluster, *host_masks), matrix, context)
