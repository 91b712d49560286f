"""Utilities for refitting an arbitrary scikit-learn estimator in every fold."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any

from pydantic import PlainSerializer

from gingham.backends import FloatArray
from gingham.errors import GinghamError

_MAX_REPR_LENGTH = 100_000  # In characters. scikit-learn truncates a longer repr.


def _format_estimator(estimator: Any) -> str:
    """Return the untruncated repr on one line, without memory addresses."""
    from sklearn.base import BaseEstimator

    has_default_repr = type(estimator).__repr__ is BaseEstimator.__repr__
    text = estimator.__repr__(N_CHAR_MAX=_MAX_REPR_LENGTH) if has_default_repr else repr(estimator)
    return re.sub(r"<function (\S+) at 0x\w+>", r"\1", " ".join(text.split()))


SklearnEstimator = Annotated[Any, PlainSerializer(_format_estimator)]
"""The type of a pydantic field for an estimator. A spec stores its repr, and never evaluates it."""


def check_refittable(estimator: Any) -> None:
    """Raise `GinghamError` if `estimator` contains a prefit model, which may leak held-out data."""
    from sklearn.frozen import FrozenEstimator

    for component in [estimator, *estimator.get_params().values()]:
        if isinstance(component, FrozenEstimator) or getattr(component, "prefit", False):
            raise GinghamError(
                f"{type(component).__name__} contains a model that is fitted already, possibly on "
                "the held-out samples; pass the estimator without prefit or FrozenEstimator"
            )


def clone_with_seed(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy of an estimator, with every unset `random_state` seeded.

    Parameters
    ----------
    estimator : scikit-learn estimator
        The estimator to copy. Its nested estimators, its splitters and its functions, such as
        `mutual_info_classif`, are seeded too.
    seed : int
        The seed, which is reduced modulo 2**32.

    Returns
    -------
    scikit-learn estimator
        The seeded clone.
    """
    from sklearn.base import clone

    copy, seed, updates = clone(estimator), seed % 2**32, dict[str, Any]()
    for key, value in copy.get_params().items():
        if key.endswith("random_state") and value is None:
            updates[key] = seed
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = seed
        elif inspect.isfunction(value) or isinstance(value, partial):
            parameter = inspect.signature(value).parameters.get("random_state")
            if parameter is not None and parameter.default is None:
                updates[key] = partial(value, random_state=seed)
    return copy.set_params(**updates)


@contextmanager
def wrap_estimator_errors(estimator: object, values: FloatArray) -> Iterator[None]:
    """Convert a `ValueError` to a `GinghamError` that names the estimator and the data's shape.

    Parameters
    ----------
    estimator : scikit-learn estimator
        The estimator that runs in the `with` block.
    values : FloatArray of shape (row_count, feature_count)
        Its input.
    """
    try:
        yield
    except ValueError as error:
        raise GinghamError(
            f"{type(estimator).__name__} failed on {len(values)} samples x {values.shape[1]} "
            f"features ({' '.join(str(error).split())}); change its parameters or the panel sizes"
        ) from error
