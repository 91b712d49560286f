"""The fitted stages that transform the input's features into the features that are ranked."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.errors import GinghamError
from gingham.folds.adjustment import Adjustment
from gingham.folds.batch import ColumnMap, Folds
from gingham.folds.ranking import Ranking
from gingham.interfaces.classifier import Classifier
from gingham.interfaces.feature_derivation import FeatureDeriver, FittedState
from gingham.interfaces.preparation import SampleStep


class FittedStep(NamedTuple):
    """A `SampleStep` with its fitted state.

    Attributes
    ----------
    step : SampleStep
        The preprocessing step.
    learned : dict of str to ndarray
        The result of `step.fit`.
    keep_mask : BoolArray of shape (feature_count,)
        The features that `step` receives, which are those that no earlier filter dropped.
    """

    step: SampleStep
    learned: FittedState
    keep_mask: BoolArray

    def apply(self, values: FloatArray) -> FloatArray:
        """Transform samples with the fitted step.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, feature_count)
            The output of the previous stage, on the host.

        Returns
        -------
        FloatArray of shape (sample_count, feature_count)
            The transformed values, with NaN for the features outside `keep_mask`.
        """
        inputs, result = values[:, self.keep_mask], np.full(values.shape, np.nan)
        transformed = self.step.transform(inputs, self.learned)
        result[:, self.keep_mask] = _validate_output(transformed, inputs.shape, self.step.name)
        return result


class Derivation(NamedTuple):
    """A fitted transformation that computes derived features, such as principal components.

    Attributes
    ----------
    method : FeatureDeriver
        The method that computes and names the derived features.
    learned : dict of str to ndarray
        The fitted state of `method`.
    inputs : IntArray of shape (input_count,)
        The indices in `offered` of the features that `method` reads, on the host.
    before : ColumnMap or None
        The imputation and scaling to apply to those features first.
    offered : list of str
        The names of all features that the previous stage outputs.
    """

    method: FeatureDeriver
    learned: FittedState
    inputs: IntArray
    before: ColumnMap | None
    offered: list[str]

    @property
    def input_names(self) -> list[str]:
        """The names of the features that `method` reads."""
        return [self.offered[index] for index in self.inputs.tolist()]

    def apply(self, values: FloatArray) -> FloatArray:
        """Compute the derived features of samples.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, feature_count)
            The output of the previous stage, on the host, with one column per name in `offered`.

        Returns
        -------
        FloatArray of shape (sample_count, derived_count)
            The derived features.
        """
        inputs = values[:, self.inputs]
        inputs = inputs if self.before is None else self.before.apply(inputs)
        return self.method.derive_features(inputs, self.input_names, self.learned)

    def create_fold(self, fold: Folds, values: FloatArray) -> Folds:
        """Create a fold with the rows and labels of `fold`, over the derived features.

        Parameters
        ----------
        fold : Folds
            The single fold that the derivation was fitted on.
        values : FloatArray of shape (sample_count, derived_count)
            The derived features of all samples, on the host.

        Returns
        -------
        Folds
            The new fold. If there are no derived features, it has one constant placeholder
            feature, which is never selected.
        """
        if not (names := self.method.names(self.learned)):
            return fold.replace_values(np.zeros((len(values), 1)), ["nothing"])
        shape = len(fold.samples.values), len(names)
        return fold.replace_values(_validate_output(values, shape, self.method.name), names)


Stage = ColumnMap | FittedStep | Adjustment | Derivation
"""A fitted transformation, whose `apply` maps the output of the previous stage to its output."""


class Ranked(NamedTuple):
    """A selector's result for a subset of the folds that share the same fitted stages.

    Attributes
    ----------
    which : IntArray of shape (fold_count,)
        The indices of these folds in the batch that the selector received, on the host.
    folds : Folds
        These folds, over the features that the last stage outputs.
    ranking : Ranking
        The ranking of those features in each fold.
    stages : list of Stage
        The transformations from the selector's input to those features, in order.
    classifier : Classifier or None, default=None
        The classifier for these folds, if the selector also chose one.
    """

    which: IntArray
    folds: Folds
    ranking: Ranking
    stages: list[Stage]
    classifier: Classifier | None = None

    def prepend_stages(self, fold_indices: IntArray, stages: list[Stage]) -> Ranked:
        """Express this result relative to an earlier point in the pipeline.

        Parameters
        ----------
        fold_indices : IntArray of shape (received_fold_count,)
            For each fold that the selector received, its index in the earlier batch.
        stages : list of Stage
            The transformations from the earlier batch to the selector's input.

        Returns
        -------
        Ranked
            A copy with `stages` prepended, whose `which` indexes the earlier batch.
        """
        return self._replace(which=fold_indices[self.which], stages=stages + self.stages)


def _validate_output(values: FloatArray, shape: tuple[int, ...], method_name: str) -> FloatArray:
    if np.shape(values) != shape or np.isinf(values).any():
        raise GinghamError(
            f"{method_name} returned infinite values or a shape other than {shape}; check its input"
        )
    return values
