"""The parameters that all ISA variants share."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, StrictInt, ValidationError, field_validator, model_validator

from gingham import GinghamError, Matrix
from gingham.interfaces import Biclusterer
from gingham.plugins.biclusterers.isa.runs import Direction

Threshold = Annotated[float, Field(gt=0, le=1000)]
Thresholds = Threshold | Annotated[tuple[Threshold, ...], Field(min_length=1)]
StartSets = Annotated[
    tuple[Annotated[tuple[StrictInt | str, ...], Field(min_length=1)], ...], Field(min_length=1)
]

_DEFAULT_THRESHOLDS = (1.0, 1.5, 2.0, 2.5, 3.0)
_MAX_RUNS = 10_000_000


class IsaParameters(Biclusterer):
    """The fields of the ISA variants, and their validation."""

    starts: Annotated[StrictInt, Field(ge=1)] | StartSets = Field(
        100,
        description="Number of random starts per pair of thresholds, or a list of initial row "
        "sets, by name or index.",
    )
    row_threshold: Thresholds = Field(
        _DEFAULT_THRESHOLDS,
        description="Distance from the mean, in standard deviations, beyond which a row is "
        "selected: a number or a list.",
    )
    column_threshold: Thresholds = Field(
        _DEFAULT_THRESHOLDS, description="The same as row_threshold, for columns."
    )
    row_direction: Direction = Field(
        "either",
        description="Select rows that are high, low, or both at once. With either, some runs use "
        "high and some use low, unless the other axis is set to high or low.",
    )
    column_direction: Direction = Field(
        "either", description="The same as row_direction, for columns."
    )
    spread: Literal["empirical", "gaussian"] = Field(
        "empirical",
        description="The unit of the thresholds: the standard deviation of the summary statistics "
        "(empirical), or the paper's value derived from that of all values (gaussian).",
    )
    max_overlap: float | None = Field(
        0.5,
        ge=0,
        lt=1,
        description="Drop a bicluster if more than this fraction of it overlaps higher-scoring "
        "biclusters. null (None in Python) drops only exact duplicates.",
    )
    tolerance: float = Field(
        0.01,
        ge=0,
        le=1,
        description="A run has converged when its columns repeat and no weight changes by more "
        "than this.",
    )
    max_iterations: int = Field(
        100, ge=1, le=10_000, description="Maximum number of iterations per run."
    )

    @field_validator("starts", mode="wrap")
    @classmethod
    def _validate_starts(cls, raw_value: Any, validate: Callable[[Any], Any]) -> Any:
        """Replace pydantic's union errors for a list with one message that shows the format."""
        try:
            return validate(raw_value)
        except ValidationError:
            if isinstance(raw_value, list):
                raise ValueError(
                    "expected a number, or a list of sets of row names or indices, "
                    "such as [['g1', 'g2'], [7]]"
                ) from None
            raise

    @model_validator(mode="after")
    def _validate_run_count(self) -> Self:
        start_count = self.starts if isinstance(self.starts, int) else len(self.starts)
        run_count = start_count * np.size(self.row_threshold) * np.size(self.column_threshold)
        if run_count > _MAX_RUNS:
            raise ValueError(
                f"starts x thresholds is {run_count:,} runs, over the limit of {_MAX_RUNS:,}; "
                "lower starts"
            )
        return self

    def settled(self, matrix: Matrix) -> Self:
        """Convert row indices in `starts` to names, which stay valid if rows are dropped later."""
        if isinstance(self.starts, int):
            return self
        names: dict[int | str, str] = dict(enumerate(matrix.row_names))
        names.update(zip(matrix.row_names, matrix.row_names, strict=True))
        if unknown_rows := [row for start in self.starts for row in start if row not in names]:
            raise GinghamError(
                f"{self.name}: starts: there is no row {unknown_rows[0]!r}; "
                f"pass row names, or indices from 0 to {matrix.shape[0] - 1}"
            )
        starts = tuple(tuple(names[row] for row in start) for start in self.starts)
        return self.model_copy(update={"starts": starts})
