"""The base class of selectors that are parameterized by other selectors."""

from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field

from gingham import Matrix
from gingham.interfaces import Selector
from gingham.plugins.selectors.base import BatchSelector
from gingham.plugins.submethod_fields import coerce_to_list
from gingham.registry import ByName

BaseSelector = Annotated[Selector, ByName(Selector)]
"""The type of a field that accepts a selector, its name or its spec."""

BaseSelectorList = Annotated[
    list[BaseSelector], BeforeValidator(coerce_to_list), Field(min_length=1, max_length=100)
]
"""The type of a field that accepts one or more selectors."""


class Combination(BatchSelector):
    """A selector that runs one or more base selectors."""

    runs_on_gpu = True

    base_selector_field: ClassVar[str] = "selectors"
    """The name of the field that stores the base selector, or the list of them."""

    @property
    def base_selectors(self) -> list[Selector]:
        """The base selectors, as a list even if the field stores only one."""
        field_value = getattr(self, self.base_selector_field)
        return field_value if isinstance(field_value, list) else [field_value]

    def settled(self, matrix: Matrix) -> Self:
        """Return a copy in which each base selector has resolved its defaults."""
        resolved = [selector.settled(matrix) for selector in self.base_selectors]
        is_list = isinstance(getattr(self, self.base_selector_field), list)
        return self.model_copy(
            update={self.base_selector_field: resolved if is_list else resolved[0]}
        )

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return max(
            selector.estimate_fold_bytes(row_count, feature_count)
            for selector in self.base_selectors
        )


def resolve_panel_size(selector: Selector, default_size: int, feature_count: int) -> int:
    """Return the panel size to request from a base selector.

    Parameters
    ----------
    selector : Selector
        The base selector. Its `size` takes precedence if it is set.
    default_size : int
        The size to request if `selector.size` is None, capped at `selector.max_default_size`.
    feature_count : int
        The size to request instead if the selector determines its panel size itself.

    Returns
    -------
    int
    """
    return selector.size or (
        feature_count if selector.decides_size else min(default_size, selector.max_default_size)
    )
