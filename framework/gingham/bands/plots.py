"""The images of a matrix before and after seriation, which both `plot()` and the report draw."""

import numpy as np

from gingham.bands.thumbnail import Thumbnail
from gingham.charts.spec import GRAY_COLORMAP, AxisLabels, Chart, ColorScale, HeatMap
from gingham.results.formatting import format_count

_COLOR_EXPONENT = 0.5
# The quantile of the nonzero pixels that is drawn black. With the maximum instead, a few dense
# pixels would make the band of a sparse matrix faint.
_SATURATION_QUANTILE = 0.995


def create_matrix_charts(thumbnail: Thumbnail) -> tuple[Chart, Chart]:
    """Return the charts of the matrix before and after seriation, on a common color scale."""
    maximum = float(np.quantile(thumbnail.after[thumbnail.after > 0], _SATURATION_QUANTILE))
    scale = ColorScale(GRAY_COLORMAP, 0, maximum, _COLOR_EXPONENT)
    row_count, column_count = thumbnail.shape.tolist()
    caption, colorbar_label = "Ones are black, and zeros are white.", None
    if thumbnail.is_downsampled:
        caption = "Each pixel covers several values. A darker pixel has a higher fraction of ones."
        colorbar_label = "fraction of ones"
    input_heat_map, ordered_heat_map = (
        HeatMap(
            image,
            scale,
            AxisLabels(format_count(row_count, "row"), row_names, index_count=row_count),
            AxisLabels(
                format_count(column_count, "column"), column_names, index_count=column_count
            ),
            colorbar_label=colorbar_label,
        )
        for image, row_names, column_names in zip(
            (thumbnail.before, thumbnail.after),
            thumbnail.row_labels.tolist(),
            thumbnail.column_labels.tolist(),
            strict=True,
        )
    )
    return (
        Chart("before", "Before seriation", "", "", [input_heat_map], caption),
        Chart("after", "After seriation", "", "", [ordered_heat_map], caption),
    )
