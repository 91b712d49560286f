from gingham import Matrix
from gingham.backends import Array, FloatArray, IntArray
from gingham.interfaces import Bander, Context


class Angle(Bander):
    name = "angle"
    summary = "Order rows by their angle along the arch in the first two principal components."
    runs_on_gpu = thread_safe = True

    def order(self, matrix: Matrix, context: Context) -> tuple[Array, Array]:
        xp, values = context.xp, context.backend.to_device(matrix.values).astype(float)

        def order_by_barycenter(rows: FloatArray) -> IntArray:
            return xp.argsort(rows @ xp.arange(rows.shape[1]) / rows.sum(axis=1), kind="stable")

        row_order, column_order = map(xp.arange, values.shape)
        if self.fixed == "columns":
            return order_by_barycenter(values), column_order
        if self.fixed is None and min(values.shape) > 1:
            axes = xp.linalg.svd(values - values.mean(axis=0), full_matrices=False)[0][:, :2]
            axes *= xp.sign((axes**3).sum(axis=0))  # The signs of an SVD depend on the library.
            angles = xp.arctan2(axes[:, 1], axes[:, 0]).round(9)
            row_order = xp.argsort(angles, kind="stable")
            gaps = (xp.roll(angles[row_order], -1) - angles[row_order]) % (2 * xp.pi)
            row_order = xp.roll(row_order, -1 - int(gaps.argmax()))  # Start after the largest gap.
        return row_order, order_by_barycenter(values[row_order].T)
