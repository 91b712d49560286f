"""Covariates: their annotations, and their encoding as the columns of a design matrix."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gingham.backends import FloatArray
from gingham.errors import GinghamError, format_value

COVARIATE_PREFIX = "covariate:"
"""The annotation "covariate:age" contains the covariate "age", as text."""

# A comma before exactly three digits could also separate thousands.
_DECIMAL_COMMA_PATTERN = re.compile(r"(?<=\d),(?!\d{3}$)")
_MIN_NUMERIC_FRACTION = 0.8


def get_covariates(annotations: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """Return the covariates among the `annotations` of the sample axis, by name."""
    return {
        key.removeprefix(COVARIATE_PREFIX): values
        for key, values in annotations.items()
        if key.startswith(COVARIATE_PREFIX)
    }


@dataclass(frozen=True)
class CovariateEncoder:
    """A map from covariates, as text, to numeric columns.

    Attributes
    ----------
    encodings : dict of str to dict
        For each covariate, in order: the "mean" and "scale" of a numeric one, which yields one
        column, or the "levels" of a categorical one, which yields an indicator for each level but
        the first.
    """

    encodings: dict[str, dict[str, Any]]

    @classmethod
    def from_annotations(cls, annotations: Mapping[str, Sequence[str]]) -> Self:
        """Decide for each covariate in `annotations` whether it is numeric or categorical."""
        covariates = get_covariates(annotations)
        return cls({name: _choose_encoding(name, values) for name, values in covariates.items()})

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        """Restore the encoder whose `to_json` returned `content`."""
        return cls(dict(content))

    def to_json(self) -> dict[str, Any]:
        """Return the encoder as JSON values."""
        return dict(self.encodings)

    def encode(self, annotations: Mapping[str, Sequence[str]]) -> FloatArray:
        """Encode the covariates of some samples.

        Parameters
        ----------
        annotations : mapping of str to sequence of shape (sample_count,)
            It must contain every covariate of the encoder, and at least one annotation.

        Returns
        -------
        FloatArray of shape (sample_count, column_count)
            A missing value, or a level that the encoder has not seen, is NaN.
        """
        covariates, sample_count = (
            get_covariates(annotations),
            len(next(iter(annotations.values()))),
        )
        blocks = [
            _encode_values(name, covariates[name], encoding)
            for name, encoding in self.encodings.items()
        ]
        return np.column_stack([np.empty((sample_count, 0)), *blocks])


def parse_number(text: str) -> float:
    """Return the finite number that `text` spells, or NaN."""
    try:
        number = float(_DECIMAL_COMMA_PATTERN.sub(".", text))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def _parse_numbers(name: str, values: Sequence[str]) -> FloatArray:
    numbers = np.array(list(map(parse_number, values)))
    for text, number in zip(values, numbers, strict=True):
        if text and np.isnan(number):
            raise GinghamError(
                f"covariates: {format_value(name)} is numeric but has the value "
                f"{format_value(text)}; replace it with a number, or leave it empty"
            )
    return numbers


def _choose_encoding(name: str, values: Sequence[str]) -> dict[str, Any]:
    observed = list(filter(None, values))
    if not observed:
        raise GinghamError(
            f"covariates: {format_value(name)} has no value for any sample; check that the sample "
            "names match, or remove it"
        )
    levels = sorted(set(observed))
    # A few values such as ">90" among many numbers are errors, and not categories.
    if np.isfinite(list(map(parse_number, levels))).mean() > _MIN_NUMERIC_FRACTION:
        numbers = _parse_numbers(name, observed)
        return {"mean": float(numbers.mean()), "scale": float(numbers.std()) or 1.0}
    if len(levels) > max(2, len(observed) / 2):
        raise GinghamError(
            f"covariates: {format_value(name)} has {len(levels)} categories for {len(observed)} "
            "samples; pass numbers or a few categories, and pass subjects as groups"
        )
    return {"levels": levels}


def _encode_values(name: str, values: Sequence[str], encoding: Mapping[str, Any]) -> FloatArray:
    """Return the columns of one covariate, with shape (sample_count, column_count)."""
    if "levels" not in encoding:
        return ((_parse_numbers(name, values) - encoding["mean"]) / encoding["scale"])[:, None]
    is_level = np.array(values, object)[:, None] == np.array(encoding["levels"], object)
    return np.where(is_level.any(axis=1, keepdims=True), is_level[:, 1:], np.nan)
