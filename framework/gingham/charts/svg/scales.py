"""Axis scales, which map data values to canvas coordinates."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gingham.backends import FloatArray

_MARGIN_FRACTION = 0.03
_MAX_TICK_INTERVALS = 6


class Scale(NamedTuple):
    """A linear or asinh mapping from a range of values to an axis.

    Attributes
    ----------
    minimum, maximum : float
        The range of values. Values outside it are clipped.
    start : float
        The coordinate at which the axis starts.
    length : float
        The length of the axis in pixels, which is negative if values increase upward.
    linear_width : float or None
        The width of the linear region of an asinh scale, or None for a linear scale.
    """

    minimum: float
    maximum: float
    start: float
    length: float
    linear_width: float | None = None

    @classmethod
    def from_values(
        cls, values: ArrayLike, start: float, length: float, linear_width: float | None = None
    ) -> Self:
        """Return a scale whose range is nonempty and covers the finite elements of `values`."""
        all_values = np.asarray(values, float)
        finite = all_values[np.isfinite(all_values)]
        minimum, maximum = (finite.min(), finite.max()) if len(finite) else (0, 1)
        if minimum == maximum:
            minimum, maximum = (minimum / 2, maximum * 2) if minimum > 0 else (minimum, minimum + 1)
        return cls(minimum, maximum, start, length, linear_width)

    def __call__(self, values: ArrayLike) -> FloatArray:
        """Return the canvas coordinates of `values`, in the same shape."""
        lower, upper = self._transform_values([self.minimum, self.maximum])
        clipped = np.clip(np.asarray(values), self.minimum, self.maximum)
        fractions = (self._transform_values(clipped) - lower) / (upper - lower)
        padded = _MARGIN_FRACTION + (1 - 2 * _MARGIN_FRACTION) * fractions
        return np.asarray(self.start + self.length * padded)

    def compute_ticks(self, min_step: float = 0) -> list[float]:
        """Return the multiples in range of a step that is 1, 2 or 5 times a power of ten."""
        target_step = max((self.maximum - self.minimum) / _MAX_TICK_INTERVALS, min_step)
        power = 10 ** np.floor(np.log10(target_step))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= target_step)
        min_multiple, max_multiple = (
            np.ceil(self.minimum / step - 1e-9),
            np.floor(self.maximum / step + 1e-9),
        )
        return [
            float(multiple * step) for multiple in range(int(min_multiple), int(max_multiple) + 1)
        ]

    def _transform_values(self, values: ArrayLike) -> FloatArray:
        array = np.asarray(values, float)
        return np.arcsinh(array / self.linear_width) if self.linear_width else array
