"""The heat maps of biclusters, which both `plot()` and the report draw."""

import numpy as np
from numpy.typing import NDArray

from gingham.biclusters.submatrix import AxisSelection, Submatrix
from gingham.charts.spec import DIVERGING_COLORMAP, AxisLabels, Chart, ColorScale, HeatMap
from gingham.data.bicluster import Bicluster
from gingham.results.formatting import format_count

_COLORBAR_LABEL = "value minus row median"
_SATURATION_QUANTILE = 0.99  # The quantile of the absolute values that maps to the darkest color.


class HeatMapBuilder:
    """A builder of heat maps that show the row-centered `submatrix` on a common color scale."""

    def __init__(self, submatrix: Submatrix) -> None:
        self._submatrix = submatrix
        self._values = submatrix.center_rows()
        magnitudes = abs(self._values[np.isfinite(self._values)])
        limit = float(np.quantile(magnitudes, _SATURATION_QUANTILE) or magnitudes.max() or 1)
        self._scale = ColorScale(DIVERGING_COLORMAP, -limit, limit)

    def create_matrix_chart(self, title: str) -> Chart:
        """Return a heat map of the entire submatrix, in input order."""
        heat_map = HeatMap(self._values, self._scale, colorbar_label=_COLORBAR_LABEL)
        return Chart("matrix", title, "", "", [heat_map], "")

    def create_bicluster_chart(
        self,
        number: int,
        bicluster: Bicluster,
        *,
        title: str | None = None,
        max_block_size: int | None = None,
        include_names: bool = True,
    ) -> Chart:
        """Return a heat map of a bicluster, outlined beside a sample of other rows and columns.

        Parameters
        ----------
        number : int
            The bicluster's index in the result's `candidates`.
        bicluster : Bicluster
        title : str, optional
            The default is "Bicluster" and `number`.
        max_block_size : int, optional
            The maximum number of the bicluster's rows, and of its columns, to draw.
        include_names : bool
            Whether to label the bicluster's rows and columns with their names.

        Returns
        -------
        Chart
            Its block is empty if the submatrix contains no element of the bicluster.
        """
        submatrix = self._submatrix
        rows, columns = submatrix.select_axes(bicluster, max_block_size)
        row_count, column_count = bicluster.shape
        heat_map = HeatMap(
            self._values[np.ix_(rows.indices, columns.indices)],
            self._scale,
            _create_labels("row", rows, row_count, submatrix.row_names, include_names),
            _create_labels("column", columns, column_count, submatrix.column_names, include_names),
            block_shape=(len(rows.block_indices), len(columns.block_indices)),
            colorbar_label=_COLORBAR_LABEL,
        )
        return Chart(f"bicluster-{number}", title or f"Bicluster {number}", "", "", [heat_map], "")


def _create_labels(
    noun: str,
    selection: AxisSelection,
    total_count: int,
    names: NDArray[np.str_],
    include_names: bool,
) -> AxisLabels:
    """Label an axis on which the bicluster has `total_count` rows or columns."""
    sample_size, label = len(selection.block_indices), format_count(total_count, noun)
    is_sampled = sample_size != total_count
    return AxisLabels(
        label=f"{sample_size:,} of {label}" if is_sampled else label,
        names=names[selection.block_indices].tolist() if include_names else (),
        context_label=f"other {noun}s" if len(selection.context_indices) else "",
        is_sampled=is_sampled,
    )
