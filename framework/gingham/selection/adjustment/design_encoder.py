"""The encoding of new samples' batches and covariates, consistently with the training samples."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.errors import format_names
from gingham.folds.adjustment import UNKNOWN_BATCH
from gingham.folds.design import encode_labels
from gingham.inputs.covariates import COVARIATE_PREFIX, CovariateEncoder


@dataclass(frozen=True)
class DesignEncoder:
    """The batches and covariates that a panel was adjusted for.

    Attributes
    ----------
    batch_names : list of str
        The training batches in the order of their codes. Empty if there were no batches.
    batch_column : str or None
        The name of the column that held them, if they came from one.
    covariate_encoder : CovariateEncoder
    """

    batch_names: list[str]
    batch_column: str | None
    covariate_encoder: CovariateEncoder

    @classmethod
    def from_annotations(
        cls, annotations: Mapping[str, Any], batch_column: str | None
    ) -> DesignEncoder:
        """Create the encoder from the row annotations of the training samples."""
        batch_names = list(dict.fromkeys(annotations.get("batches", ())))
        return cls(
            batch_names if len(batch_names) > 1 else [],
            batch_column if len(batch_names) > 1 else None,
            CovariateEncoder.from_annotations(annotations),
        )

    @property
    def covariate_names(self) -> list[str]:
        """The names of the covariates."""
        return list(self.covariate_encoder.encodings)

    @property
    def variable_names(self) -> list[str]:
        """The names of the batch variable and the covariates, for display."""
        batch_name = f"batch ({self.batch_column})" if self.batch_column else "batch"
        batch_name = "batch" if batch_name.casefold() == "batch (batch)" else batch_name
        return [batch_name] * bool(self.batch_names) + self.covariate_names

    def encode_samples(
        self, annotations: Mapping[str, Sequence[str]], sample_count: int
    ) -> tuple[IntArray, FloatArray]:
        """Encode the metadata of new samples, as `Adjustment.apply` expects them.

        Parameters
        ----------
        annotations : mapping of str to sequence of str
            Any of "batches" and "covariate:NAME", with "" for a missing value.
        sample_count : int

        Returns
        -------
        batches : IntArray of shape (sample_count,)
            Unseen batches have codes beyond those of `batch_names`.
        covariates : FloatArray of shape (sample_count, covariate_count)

        Warns
        -----
        UserWarning
            If a batch or covariate is missing, so that the training average replaces it.
        """
        keys = [COVARIATE_PREFIX + name for name in self.covariate_names]
        keys = ["batches"] * bool(self.batch_names) + keys
        columns = {key: list(annotations.get(key, [""] * sample_count)) for key in keys}
        for name, encoding in self.covariate_encoder.encodings.items():
            if levels := set(encoding.get("levels", ())):  # An unseen level counts as missing.
                key = COVARIATE_PREFIX + name
                columns[key] = [value if value in levels else "" for value in columns[key]]
        names = zip(self.variable_names, columns.values(), strict=True)
        if missing_names := [name for name, column in names if "" in column]:
            warnings.warn(
                f"the panel is adjusted for {format_names(missing_names, 5)}, which is missing "
                "or unknown for new samples, so the training average is assumed; pass batches, "
                "covariates or sample_sheet to adjust them",
                stacklevel=5,
            )
        # Without training batches, all samples count as the single training batch.
        batches = np.zeros(sample_count, np.intp)
        if self.batch_names:
            codes = encode_labels(columns["batches"], self.batch_names)
            batches = np.where(np.array(columns["batches"]) == "", UNKNOWN_BATCH, codes)
        return batches, self.covariate_encoder.encode(columns)

    def to_json(self) -> dict[str, Any]:
        """Return the encoder as JSON values."""
        return vars(self) | {"covariate_encoder": self.covariate_encoder.to_json()}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> DesignEncoder:
        """Restore the output of `to_json`."""
        encoder = CovariateEncoder.from_json(fields["covariate_encoder"])
        return cls(**{**fields, "covariate_encoder": encoder})
