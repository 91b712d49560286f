"""The base class of the estimators that wrap a gingham method."""

from collections.abc import Callable
from contextlib import suppress
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state

from gingham.errors import GinghamError
from gingham.interfaces import Method
from gingham.registry import resolve_method

type RandomStateLike = int | np.random.RandomState | None

VALIDATION_OPTIONS = {
    "accept_sparse": ["csr", "csc"],
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": False,
}
"""Options for `validate_data`. Infinite values are left to `Matrix`, whose error locates them."""


class MethodEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator that exposes the parameters of the wrapped method as estimator parameters.

    A subclass stores the extra keywords of its `__init__` in `_method_parameters`. As scikit-learn
    requires, they are not validated until `fit`.
    """

    _interface: ClassVar[Callable[..., Method]]

    method: Any
    random_state: RandomStateLike
    _method_parameters: dict[str, Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters of the estimator and of its method.

        Parameters
        ----------
        deep : bool, default=True
            Whether to include the method's parameters that were not set explicitly.

        Returns
        -------
        dict
            The parameter values, by name.
        """
        defaults: dict[str, Any] = {}
        if deep and not hasattr(self.method, "get_params"):
            with suppress(GinghamError):
                defaults = dict(resolve_method(type(self)._interface, self.method))
        return {**defaults, **super().get_params(deep), **self._method_parameters}

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters of the estimator and of its method.

        Parameters
        ----------
        **parameters
            Any name that is not a parameter of the estimator is passed to the method. If `method`
            is a scikit-learn estimator, set its parameters as `method__NAME`.

        Returns
        -------
        self
        """
        estimator_keys = set(super().get_params(deep=False))
        if hasattr(parameters.get("method", self.method), "set_params"):
            estimator_keys |= {key for key in parameters if key.startswith("method__")}
        self._method_parameters = self._method_parameters | {
            key: value for key, value in parameters.items() if key not in estimator_keys
        }
        super().set_params(
            **{key: value for key, value in parameters.items() if key in estimator_keys}
        )
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _resolve_seed(self) -> int:
        """Return an integer `random_state` as is, so that it equals `seed`; otherwise draw one."""
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))
