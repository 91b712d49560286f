"""The result of one selection analysis."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gingham.backends import FloatArray
from gingham.errors import GinghamError
from gingham.results.tsv import write_table
from gingham.selection.model.derived_features import DerivedFeatures
from gingham.selection.model.new_metadata import resolve_metadata
from gingham.selection.model.new_samples import extract_required_values
from gingham.selection.model.predictor import Predictor, SerializedPredictor
from gingham.selection.model.serialization import decode_json, encode_json, extract_prefixed_arrays
from gingham.selection.outcomes.metrics import compute_margins
from gingham.selection.output import tables
from gingham.selection.output.plots import plot_panel
from gingham.selection.output.summary import format_headline, format_summary
from gingham.selection.panel_data import PanelData
from gingham.selection.record import SelectAnalysis

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(eq=False, repr=False, kw_only=True)
class PanelResult(PanelData):
    """A biomarker panel with its held-out performance, stability and p-value.

    `gingham.select` returns it. The panel is fitted to all samples. The performance is that of
    the complete procedure (preprocessing, selection and classification) on held-out samples.

    The attributes from `frequencies` to `held_out` are None or empty without an evaluation.
    `frequencies`, `stability`, `jaccard`, `kuncheva` and `fold_panels` are also None if the
    selector derives features, as "pca" does.

    Attributes
    ----------
    method : str
        The name of the selector.
    classifier : str
        The name of the classifier.
    backend : str
        The name of the backend that ran the analysis.
    classes : list
        The class labels. With two classes, the second is the positive class.
    class_counts : list of int
        The number of samples in each of `classes`.
    features : ndarray of shape (panel_size,)
        The panel, best first, as indices into `candidate_names`. The other per-feature lists
        have the same order.
    feature_names : list of str
        The names of `features`.
    feature_scores : list of float or None
        The selector's score of each feature, or None if it does not score single features.
    higher_in : list
        The class in which each feature's mean is highest.
    correlates : list of dict of str to float
        For each feature, up to three other features with ``|r| >= 0.8``, mapped to Pearson's r.
    input_names : list of str
        The names of all input features.
    candidate_names : list of str
        The names of the features that the panel was selected from: `derived.names` if features
        were derived, and otherwise `input_names`.
    derived : DerivedFeatures or None
        The derived features, with their `names`, `values` and `loadings`. None if the panel
        consists of input features.
    derived_by : list of str
        The names of the methods that derived the features.
    loadings : list of dict of str to float, or None
        The ten largest weights of each derived feature of the panel, by source feature. None
        unless the derivation is linear.
    adjusted_for : list of str
        The batch variable and the covariates whose effects were removed from the features.
    statistics : dict of str to ndarray of shape (candidate_count,)
        The selector's statistics of all candidate features, such as "statistic" and "p_value".
    frequencies : list of float or None
        The fraction of outer folds that select each feature at the final panel size.
    evaluation : str or None
        A description of the resampling scheme.
    performance : dict of str to float, or None
        The held-out "accuracy", "sensitivity", "specificity", "balanced_accuracy",
        "geometric_mean" and "auc".
    intervals : dict of str to (float, float)
        The 95% confidence interval of each metric in `performance`, and of "stability".
    interval_method : str or None
        A description of how `intervals` were computed.
    confusion : list of list of int, or None
        The confusion matrix of the held-out predictions, with true classes in rows.
    size_curve : dict of str to list, or None
        Performance by panel size, as the columns "size", "balanced_accuracy", its confidence
        limits "low" and "high", "auc" and "times_chosen".
    baseline : dict of str to float, or None
        The performance of the classifier on all features, on the same splits.
    batch_baseline : dict of str to float, or None
        The performance of predicting the class from the batch alone. None without batches.
    stability : float or None
        Nogueira's stability of the outer folds' panels at the final panel size. It is 1 for
        identical panels, and has the expected value 0 for random ones.
    jaccard : float or None
        The mean pairwise Jaccard index of those panels.
    kuncheva : float or None
        Their mean pairwise Kuncheva index, or None if their sizes differ.
    fold_panels : list of list of int, or None
        The feature indices that each outer fold used for its predictions.
    held_out : dict of str to ndarray
        The "sample" name, "split" index, "label" (an index into `classes`) and class "scores"
        of each held-out prediction.
    score : float
        The test statistic: the held-out balanced accuracy or, without an evaluation, the mean
        fraction of a panel feature's variance that the classes explain.
    p_value : float or None
        The p-value of `score`, or None without a test.
    z_score : float or None
        `score` standardized by its null distribution, if the test reports it.
    passed : bool or None
        Whether `p_value` is at most the test's `alpha`, or None without a test.
    test : TestRecord or None
        The description of the significance test, with its null scores.
    enrichment : Enrichment or None
        The gene set enrichment of the panel, if `gene_sets` was set.
    warning : str or None
        The label leakage warning, if a feature is a copy of the labels.
    notes : list of str
        The decisions and caveats of the run.
    details : dict
        Further values that the methods recorded.
    settings : dict
        This analysis's section of the spec, with all defaults resolved.
    provenance : Provenance
        The versions, backend, seed and input hashes of the run.
    input_record : InputRecord
        The description of this analysis's input.
    """

    _predictor: Predictor | None = None
    _saved_model: SerializedPredictor | None = None

    def __repr__(self) -> str:
        return f"<PanelResult: {format_headline(self)}>"

    def summary(self) -> str:
        """Describe the result as text.

        Returns
        -------
        str
            Several lines with the performance, the test, the first features and the notes.
        """
        return format_summary(self)

    def predict(
        self, data: Any, *, batches: Any = None, covariates: Any = None, sample_sheet: Any = None
    ) -> NDArray[Any]:
        """Predict the class of new samples.

        Parameters
        ----------
        data : array-like, DataFrame, Series, Matrix or path
            Any input that `gingham.select` accepts, or one sample as a Series or a vector, in the
            units of the training input. Features are matched by name, and extra ones are ignored.
            Without names, all input features must be present in their original order.
        batches, covariates, sample_sheet : optional
            The metadata of the new samples, in the forms that `gingham.select` accepts. They are
            used only if the panel is adjusted (see `adjusted_for`). By default, they are the
            columns of `sample_sheet` or `data` that have the training names. The effect of an
            unseen batch is estimated from its samples in `data`, so pass those in one call.

        Returns
        -------
        ndarray of shape (sample_count,)
            One of `classes` for each sample.

        Raises
        ------
        GinghamError
            If the panel is empty, `data` lacks a required feature, a sample has only missing
            values, or the result was loaded from a directory without a saved model.

        Warns
        -----
        UserWarning
            If a sample is so far from the training data that its units probably differ, or if
            it lacks a batch or covariate, for which the training average is then assumed.
        """
        scores = self._compute_scores(data, batches, covariates, sample_sheet)
        return np.asarray(np.array(self.classes)[scores.argmax(axis=1)])

    def margins(
        self, data: Any, *, batches: Any = None, covariates: Any = None, sample_sheet: Any = None
    ) -> NDArray[np.float64]:
        """Compute each class's score minus the highest score of the other classes.

        Parameters
        ----------
        data : array-like, DataFrame, Series, Matrix or path
            New samples, as for `predict`.
        batches, covariates, sample_sheet : optional
            Their metadata, as for `predict`.

        Returns
        -------
        ndarray of shape (sample_count, class_count)
            The columns follow `classes`. Only the predicted class can have a positive margin.

        Raises
        ------
        GinghamError
            In the same cases as `predict`.
        """
        scores = self._compute_scores(data, batches, covariates, sample_sheet)
        return np.asarray(compute_margins(scores))

    def to_frame(self, table: str = "panel") -> pd.DataFrame:
        """Return one of the result's tables as a data frame.

        Parameters
        ----------
        table : str, default "panel"
            - "panel": the selected features, best first.
            - "features": the selector's statistics of all candidate features.
            - "performance": the held-out metrics with their intervals and baselines.
            - "confusion": the confusion matrix.
            - "sizes": the performance at each panel size.
            - "predictions": the held-out predictions.
            - "derived": the values of the derived features.
            - "loadings": the weights of the source features in the derived features.
            - "enrichment": the gene set enrichment of the panel.

        Returns
        -------
        pandas.DataFrame

        Raises
        ------
        GinghamError
            If `table` is unknown, or this result has no such table.
        """
        import pandas as pd

        return pd.DataFrame(tables.create_named_table(self, table))

    def plot(self) -> Figure:
        """Plot the ROC curve, accuracy by panel size, selection frequency and null distribution.

        Returns
        -------
        matplotlib.figure.Figure
            One axes for each chart that the result has data for. Without selection frequencies,
            the feature scores are shown instead.
        """
        return plot_panel(self)

    def write(self, directory: Path, stem: str) -> SelectAnalysis:
        """Write the tables as TSV files, and the model and other arrays as one `.npz` file.

        `save` calls this method as part of writing a complete result directory.

        Parameters
        ----------
        directory : Path
            The result directory.
        stem : str
            The prefix of every file name.

        Returns
        -------
        SelectAnalysis
            The entry for `result.json`.
        """
        for name, columns in tables.create_all_tables(self).items():
            rows = zip(*columns.values(), strict=True)
            write_table(directory / f"{stem}.{name}.tsv", list(columns), rows)
        saved_model = self._predictor.to_serialized() if self._predictor else self._saved_model
        method_specs, model_arrays = saved_model or (None, {})
        arrays_by_prefix = {
            "model": model_arrays,
            "statistics": self.statistics,
            "held_out": self.held_out,
        }
        arrays_by_prefix["derived"] = self.derived.to_arrays() if self.derived else {}
        arrays = {
            f"{prefix}.{name}": array
            for prefix, named_arrays in arrays_by_prefix.items()
            for name, array in named_arrays.items()
        }
        np.savez(
            directory / f"{stem}.arrays.npz", input_names=encode_json(self.input_names), **arrays
        )
        fields = vars(self) | {"features": self.features.tolist(), "model": method_specs}
        return SelectAnalysis.model_validate(fields)

    @classmethod
    def read(cls, directory: Path, stem: str, record: SelectAnalysis) -> PanelResult:
        """Restore a result that `write` saved. `gingham.load` calls this method.

        Parameters
        ----------
        directory : Path
            The result directory.
        stem : str
            The prefix of every file name.
        record : SelectAnalysis
            The entry in `result.json`.

        Returns
        -------
        PanelResult
        """
        fields: dict[str, Any] = dict(record) | {"features": np.array(record.features, np.intp)}
        del fields["kind"], fields["model"]
        with np.load(directory / f"{stem}.arrays.npz", allow_pickle=False) as arrays:
            return cls(
                **fields,
                input_names=decode_json(arrays["input_names"]),
                derived=DerivedFeatures.from_arrays(extract_prefixed_arrays("derived", arrays)),
                statistics=extract_prefixed_arrays("statistics", arrays),
                held_out=extract_prefixed_arrays("held_out", arrays),
                _saved_model=(
                    (record.model, extract_prefixed_arrays("model", arrays))
                    if record.model
                    else None
                ),
            )

    def _get_predictor(self) -> Predictor:
        """Deserialize the model on first use, so that loading a result needs no plugin."""
        if self._predictor is None and self._saved_model is None:
            raise GinghamError(
                "this result's classifier was a Python object, and gingham saves no pickles; "
                "rerun the analysis, or use a built-in classifier to predict after loading"
            )
        if self._predictor is None:
            assert self._saved_model is not None
            self._predictor = Predictor.from_serialized(
                self.input_names, self.features, *self._saved_model
            )
        return self._predictor

    def _compute_scores(
        self, data: Any, batches: Any, covariates: Any, sample_sheet: Any
    ) -> FloatArray:
        """Return the classifier's scores, of shape (sample_count, class_count)."""
        predictor = self._get_predictor()
        values, samples = extract_required_values(data, predictor, self.input_record.quantity)
        annotations = {}
        if predictor.design_encoder:
            annotations = resolve_metadata(
                samples, predictor.design_encoder, batches, covariates, sample_sheet
            )
        return predictor.compute_scores(values, annotations)
