"""The `evaluate` section of an analysis."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, StrictInt, field_validator

from gingham.adapters.sklearn_classifier import wrap_estimator
from gingham.interfaces import Classifier
from gingham.interfaces.method import Model
from gingham.registry import ByName

Scheme = Literal[
    "cross-validation",
    "holdout",
    "bootstrap",
    "leave-one-out",
    "leave-one-group-out",
    "leave-one-batch-out",
]

DEFAULT_SIZES = (2, 5, 10, 20, 50, 100, 200, 500, 1000)
UNEVALUATED_SIZE = 20  # The default panel size without an evaluation.
BOOTSTRAP_REPEATS = 25


class Evaluation(Model):
    """The nested cross-validation that scores the complete procedure on held-out samples."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    classifier: (
        Annotated[Classifier, ByName(Classifier), BeforeValidator(wrap_estimator)] | None
    ) = Field(
        None,
        description="The classifier that is fitted to the panel. Defaults to the one that the "
        "selector specifies, or else to logistic.",
    )
    sizes: list[Annotated[StrictInt, Field(ge=1)]] | None = Field(
        None,
        min_length=1,
        max_length=200,
        description="The candidate panel sizes: by default 2, 5, 10 ... 1000, and fewer for "
        "stepwise selectors.",
    )
    rule: Literal["one-standard-error", "best"] = Field(
        "one-standard-error",
        description="Choose the smallest size whose inner balanced accuracy is within one "
        "standard error of the best, or the size with the best.",
    )
    scheme: Scheme = Field("cross-validation", description="The outer resampling scheme.")
    outer: StrictInt = Field(
        5, ge=2, le=1000, description="The number of outer folds of cross-validation."
    )
    inner: StrictInt = Field(
        5, ge=2, le=100, description="The number of inner folds, which choose the panel size."
    )
    repeats: Annotated[StrictInt, Field(ge=1, le=1000)] | None = Field(
        None, description="The number of repeats of the scheme: by default 1, and 25 for bootstrap."
    )
    held_out: float = Field(
        1 / 3, gt=0, le=0.5, description="The fraction of samples in the test set of holdout."
    )
    adjust: bool = Field(
        True,
        description="Remove the effects of batches and covariates from the features before "
        "ranking and classifying. If false, they only restrict the folds and the permutations.",
    )
    positive: str | None = Field(
        None,
        description="With two classes, the positive class, whose recall is the sensitivity. "
        "Defaults to the class that is not named like a control, or else to the last in sorted "
        "order.",
    )

    @field_validator("sizes", mode="before")
    @classmethod
    def _wrap_single_size(cls, raw_value: Any) -> Any:
        return [raw_value] if isinstance(raw_value, int) else raw_value

    @field_validator("positive", mode="before")
    @classmethod
    def _convert_boolean_to_string(cls, raw_value: Any) -> Any:
        return str(raw_value) if isinstance(raw_value, bool) else raw_value
