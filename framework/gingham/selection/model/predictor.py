"""The final panel as a predictive model, which is saved as JSON and plain arrays."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gingham.backends import Array, FloatArray, IntArray
from gingham.data.names import has_default_names
from gingham.errors import GinghamError, format_names
from gingham.folds.adjustment import Adjustment
from gingham.folds.batch import ColumnMap
from gingham.interfaces import Classifier, Preparation, SampleStep, Selector
from gingham.interfaces.classifier import FittedModels
from gingham.interfaces.feature_derivation import FeatureDeriver
from gingham.interfaces.stages import Derivation, FittedStep, Stage
from gingham.registry import resolve_method
from gingham.selection.adjustment.design_encoder import DesignEncoder
from gingham.selection.model.serialization import extract_prefixed_arrays

type SerializedPredictor = tuple[dict[str, Any], dict[str, Array]]
"""The specs of a predictor's methods as JSON values, and its arrays by key."""

_MAX_MEDIAN_Z_SCORE = 10  # A sample beyond this probably has other units than the training data.
_COLUMN_MAP_SPEC = {"method": None}  # Marks a ColumnMap among the serialized stages.
_ADJUSTMENT_SPEC = {"adjustment": None}


@dataclass(frozen=True)
class Predictor:
    """The fitted stages and classifier that map input features to class scores, on the host.

    Attributes
    ----------
    input_names : list of str
        The names of all input features.
    stages : list of Stage
        The transformations from the input features to the candidate features.
    features : IntArray of shape (panel_size,)
        The panel, as indices into the candidate features.
    standardization : ColumnMap
        Imputes and standardizes the values of `features`.
    classifier : Classifier
    fitted : FittedModels
        The classifier's fitted parameters.
    design_encoder : DesignEncoder or None
        Encodes the batches and covariates for the `Adjustment` among `stages`, if there is one.
    """

    input_names: list[str]
    stages: list[Stage]
    features: IntArray
    standardization: ColumnMap
    classifier: Classifier
    fitted: FittedModels
    design_encoder: DesignEncoder | None = None

    def get_required_features(self) -> IntArray:
        """Return the indices of the input features that a prediction depends on.

        These are the panel's features or the inputs of the first derivation, unless a step that
        is not elementwise requires all features.
        """
        for stage in self.stages:
            if isinstance(stage, Derivation):
                return stage.inputs
            if isinstance(stage, FittedStep) and not stage.step.is_elementwise:
                return np.arange(len(self.input_names))
        return self.features

    def find_required_columns(self, column_names: list[str]) -> list[int]:
        """Locate the required features in new data.

        Parameters
        ----------
        column_names : list of str
            The features of the new data. They are matched by name, or by index if either the new
            data or the training data has no names.

        Returns
        -------
        list of int
            An index into `column_names` for each of `get_required_features()`.

        Raises
        ------
        GinghamError
            If the panel is empty, or a required feature cannot be located.
        """
        if not len(self.features):
            raise GinghamError("the panel is empty, so it cannot predict; select more features")
        if has_default_names(column_names) or (
            has_default_names(self.input_names) and not set(column_names) & set(self.input_names)
        ):
            if len(column_names) == len(self.input_names):
                return list(self.get_required_features())
            raise GinghamError(
                f"the new samples have {len(column_names)} features, which cannot be matched by "
                f"name; pass all {len(self.input_names)} features in the order of the training "
                "data, with samples in rows"
            )
        indices_by_name = {name: index for index, name in enumerate(column_names)}
        required_names = [self.input_names[feature] for feature in self.get_required_features()]
        if missing_names := [name for name in required_names if name not in indices_by_name]:
            reason = (
                ""
                if len(required_names) == len(self.features)
                else " that a step or transformation needs"
            )
            raise GinghamError(
                f"the new samples lack {len(missing_names)} feature(s){reason}: "
                f"{format_names(missing_names, 5)}; add them as columns, named as in the training "
                "data (for spectra, on the same m/z axis)"
            )
        return [indices_by_name[name] for name in required_names]

    def compute_scores(
        self, required_values: FloatArray, annotations: Mapping[str, Sequence[str]]
    ) -> FloatArray:
        """Apply the stages and the classifier to new samples.

        Parameters
        ----------
        required_values : FloatArray of shape (sample_count, required_count)
            The raw values of `get_required_features()`.
        annotations : mapping of str to sequence of str
            The samples' metadata, as for `DesignEncoder.encode_samples`.

        Returns
        -------
        FloatArray of shape (sample_count, class_count)

        Raises
        ------
        GinghamError
            If all values of a sample are missing.
        """
        values = required_values
        if self.stages:
            values = np.full((len(required_values), len(self.input_names)), np.nan)
            values[:, self.get_required_features()] = required_values
            absent_features = np.delete(np.arange(values.shape[1]), self.get_required_features())
            for stage in self.stages:
                if isinstance(stage, Adjustment):
                    assert self.design_encoder is not None
                    metadata = self.design_encoder.encode_samples(annotations, len(values))
                    values[:, absent_features] = np.nan  # An earlier stage may have imputed them.
                    values = stage.apply(values, *metadata)
                else:
                    values = stage.apply(values)
                if isinstance(stage, Derivation):
                    absent_features = absent_features[:0]
            values = values[:, self.features]
        if (is_empty := np.isnan(required_values).all(axis=1)).any():
            raise GinghamError(
                f"new sample {is_empty.argmax() + 1} has no value for any feature of the panel; "
                "remove that sample"
            )
        z_scores = self.standardization.apply(values)
        if (is_outlier := np.median(abs(z_scores), axis=1) > _MAX_MEDIAN_Z_SCORE).any():
            warnings.warn(
                f"{is_outlier.sum()} new sample(s) are more than {_MAX_MEDIAN_Z_SCORE} standard "
                "deviations from the training mean; check that they have the same units",
                stacklevel=4,
            )
        return self.classifier.scores(self.fitted, z_scores[None], np)[0]

    def to_serialized(self) -> SerializedPredictor | None:
        """Return the method specs and arrays to save, or None if any array has Python objects."""
        arrays = {"standardizing": np.array(self.standardization)}
        arrays |= {f"fitted.{name}": array for name, array in self.fitted.items()}
        stage_specs = []
        for index, stage in enumerate(self.stages):
            spec, stage_arrays = _serialize_stage(stage)
            stage_specs.append(spec)
            arrays |= {
                f"{index}{suffix}": np.asarray(array) for suffix, array in stage_arrays.items()
            }
        if any(array.dtype.hasobject for array in arrays.values()):
            return None
        method_specs = {"classifier": self.classifier.to_spec(), "stages": stage_specs}
        if self.design_encoder:
            method_specs["design"] = self.design_encoder.to_json()
        return method_specs, arrays

    @classmethod
    def from_serialized(
        cls,
        input_names: list[str],
        features: IntArray,
        method_specs: Mapping[str, Any],
        arrays: Mapping[str, Array],
    ) -> Predictor:
        """Restore a saved predictor. The plugins of its methods must be installed.

        Parameters
        ----------
        input_names : list of str
        features : IntArray of shape (panel_size,)
        method_specs, arrays : mapping
            The output of `to_serialized`.

        Returns
        -------
        Predictor
        """
        stages, feature_names = list[Stage](), input_names
        for index, spec in enumerate(method_specs["stages"]):
            stages.append(stage := _deserialize_stage(spec, f"{index}", arrays, feature_names))
            if isinstance(stage, Derivation):
                feature_names = stage.method.names(stage.learned)
        classifier = resolve_method(Classifier, method_specs["classifier"])
        standardization = ColumnMap(*arrays["standardizing"])
        return cls(
            input_names,
            stages,
            features,
            standardization,
            classifier,
            extract_prefixed_arrays("fitted", arrays),
            DesignEncoder.from_json(method_specs["design"]) if "design" in method_specs else None,
        )


def _serialize_stage(stage: Stage) -> tuple[Any, dict[str, Array]]:
    """Return the JSON spec of `stage`, and its arrays by the suffix of their keys."""
    if isinstance(stage, ColumnMap):
        return _COLUMN_MAP_SPEC, {"": stage}
    if isinstance(stage, Adjustment):
        return _ADJUSTMENT_SPEC, {f".{name}": array for name, array in stage._asdict().items()}
    fitted_state = {f".{name}": array for name, array in stage.learned.items()}
    if isinstance(stage, FittedStep):
        return stage.step.to_spec(), {"": stage.keep_mask, **fitted_state}
    input_map = {} if stage.before is None else {"_before": stage.before}
    return (
        {stage.method.kind: stage.method.to_spec()},
        {"": stage.inputs, **input_map, **fitted_state},
    )


def _deserialize_stage(
    spec: Any, key: str, arrays: Mapping[str, Array], feature_names: list[str]
) -> Stage:
    """Restore the stage whose array keys start with `key`, and whose input is `feature_names`."""
    if spec == _COLUMN_MAP_SPEC:
        return ColumnMap(*arrays[key])
    if spec == _ADJUSTMENT_SPEC:
        return Adjustment(**extract_prefixed_arrays(key, arrays))
    if "method" in spec:
        step = resolve_method(Preparation, spec)
        assert isinstance(step, SampleStep)
        return FittedStep(step, extract_prefixed_arrays(key, arrays), arrays[key])
    ((kind, method_spec),) = spec.items()
    method = (
        resolve_method(Selector, method_spec)
        if kind == Selector.kind
        else resolve_method(Preparation, method_spec)
    )
    assert isinstance(method, FeatureDeriver)
    input_map = ColumnMap(*arrays[f"{key}_before"]) if f"{key}_before" in arrays else None
    return Derivation(
        method, extract_prefixed_arrays(key, arrays), arrays[key], input_map, feature_names
    )
