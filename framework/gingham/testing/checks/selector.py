"""The contract cases of the methods that are fitted in folds: selectors, classifiers and steps."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gingham import datasets
from gingham.api.analyses import select
from gingham.api.matrices import prepare
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.folds.samples import Samples
from gingham.interfaces import Classifier, Context, Method, Preparation, Selector
from gingham.registry import resolve_method
from gingham.selection import Design, Evaluation, Folds, Splits, encode_labels, ranking_of
from gingham.selection.evaluation.defaults import check_steps, resolve_procedure
from gingham.testing.checks.base import (
    CPU_BACKEND,
    SEED,
    BackendSpec,
    ContractCase,
    Output,
    SkipClause,
    assert_condition,
    create_context,
    is_close,
    wrap_errors,
)

type _Components = tuple[Selector, Classifier | None, list[Preparation]]

_PANEL_SIZE = 6
_FOLD_COUNT = 3
_HOLD_OUT_STRIDE = _FOLD_COUNT + 1  # Fold k holds out the rows k, k + stride, and so on.


def make_marker_data(seed: int = 0, effect: float = 2.5, class_count: int = 2) -> Matrix:
    """Return positive samples with unequal feature scales, and labels in the annotation `class`."""
    matrix, _ = datasets.planted_markers(
        samples=[36 // class_count] * class_count, features=24, markers=3, effect=effect, seed=seed
    )
    return matrix.replace(values=(matrix.values + 8) * np.linspace(0.7, 1.4, 24))


def resolve_labels(matrix: Matrix, labels: Any) -> NDArray[np.intp]:
    """Return the integer codes of `labels`, or of the row annotation `class` if it is None."""
    if labels is None and "class" not in matrix.row_annotations:
        raise GinghamError(
            "check_plugin received data= without labels=; pass one class label per row"
        )
    return encode_labels(matrix.row_annotations["class"] if labels is None else labels)


class _CrossValidatedCase[M: Method](ContractCase[M]):
    """The base class of the cases whose method is one component of a selection procedure."""

    def generate_inputs(self) -> Iterator[Matrix]:
        yield make_marker_data()

    @abstractmethod
    def build_components(self, matrix: Matrix) -> _Components:
        """Return the selector, classifier and steps of a procedure that includes the method."""

    def fit_folds(self, matrix: Matrix, fold_indices: range, context: Context) -> Output:
        """Fit the folds as one batch, and return each one's panel and last held-out prediction."""
        labels = resolve_labels(matrix, self.labels)
        row_indices = np.arange(len(labels))
        selector, classifier, steps = self.build_components(matrix)
        class_names = list(map(str, range(labels.max() + 1)))
        # Every row is a separate group, and all rows are in one batch.
        design = Design(class_names, labels, row_indices, 0 * row_indices)
        evaluation = Evaluation(classifier=classifier, inner=2)
        procedure = resolve_procedure(selector, evaluation, steps, design, matrix.shape[1])
        is_held_out = row_indices % _HOLD_OUT_STRIDE == np.array(fold_indices)[:, None]
        fold_count = len(is_held_out)
        splits = Splits(
            np.tile(labels, (fold_count, 1)), (~is_held_out).astype(np.int16), is_held_out
        )
        with context.backend.apply_settings():
            samples = Samples(context.backend, matrix, row_indices)
            scores, split_rankings = procedure.predict(
                samples, splits, context, ranking_count=fold_count
            )
        panels = [split.ranking.list_panels(matrix.shape[1])[0] for split in split_rankings]
        return list(zip(panels, scores[np.cumsum(is_held_out.sum(axis=1)) - 1], strict=True))

    @cached_property
    def first_fold_output(self) -> Output:
        """The output of fold 0, fitted alone on the CPU."""
        return self.fit_folds(self.data, range(1), create_context())

    def check_batching(self) -> None:
        """Check that fold 0 has the same output alone and at the end of a batch."""
        batch_output = self.fit_folds(self.data, range(_FOLD_COUNT - 1, -1, -1), create_context())
        assert_condition(
            is_close(batch_output[-1:], self.first_fold_output, tolerance=2e-3),
            "a fold has different results in a batch and alone; fit each fold independently, "
            "with the same random numbers",
        )

    def check_leakage(self) -> None:
        """Perturb all held-out rows of fold 0 but the last, and require an identical output."""
        values, rng = self.data.values.copy(), np.random.default_rng(0)
        perturbed_rows = values[::_HOLD_OUT_STRIDE][:-1]
        perturbed_rows[:] = perturbed_rows[::-1] * rng.lognormal(0, 3, perturbed_rows.shape)
        output = self.fit_folds(self.data.replace(values=values), range(1), create_context())
        assert_condition(
            is_close(output, self.first_fold_output, tolerance=0),
            "held-out rows affect the fit or another row's prediction; use only the training rows, "
            "from folds.gather_training_values and folds.moments, and never folds.samples",
        )

    def check_multiclass_support(self, two_classes_only: bool) -> None:
        """Run on three classes, unless `two_classes_only` is set or the caller passed labels."""
        if not two_classes_only and self.labels is None:
            with wrap_errors(
                "the method fails on three classes; support them, or set two_classes_only"
            ):
                self.run_analysis(make_marker_data(class_count=3))


class SelectorCase(_CrossValidatedCase[Selector]):
    """The case of a selector. Its output is the feature indices of the panel, best first."""

    @cached_property
    def sized_selector(self) -> Selector:
        """The method with an explicit `size`, so that no inner folds are needed to choose one."""
        size = self.method.size or min(_PANEL_SIZE, self.method.max_default_size)
        return resolve_method(Selector, self.method, size=size)

    def build_components(self, matrix: Matrix) -> _Components:
        return self.sized_selector.settled(matrix), None, []

    def call_method(self, matrix: Matrix) -> None:
        samples = matrix.to_dense()
        selector = self.sized_selector.settled(samples)
        selector.rank(samples, resolve_labels(matrix, self.labels), create_context())

    def run_analysis(self, matrix: Matrix, backend: BackendSpec = CPU_BACKEND) -> Output:
        return select(
            matrix,
            resolve_labels(matrix, self.labels),
            self.sized_selector,
            prepare=[],
            evaluate=None,
            test=None,
            seed=SEED,
            backend=backend,
        ).features

    def is_similar_to_reference(self, output: Output) -> bool:
        """Return whether `output` has at least half of the reference's top three features."""
        top_features = self.reference_output[:3]
        return 2 * int(np.isin(top_features, output).sum()) >= len(top_features)

    def check_kind_capabilities(self) -> None:
        self.check_multiclass_support(self.method.two_classes_only)

    def check_batching(self) -> None:
        """Also check that `rank_folds` agrees with `rank`."""
        super().check_batching()
        selector, context = self.sized_selector.settled(self.data), create_context()
        labels, top_k = resolve_labels(self.data, self.labels), selector.size or _PANEL_SIZE
        folds = Folds.from_matrix(self.data, labels, context.backend)
        (panel,) = ranking_of(selector, folds, top_k, context).list_panels(top_k)
        assert_condition(
            is_close(selector.rank(self.data, labels, context)[: len(panel)], panel),
            "rank and rank_folds return different rankings; compute the same ranking in both",
        )


class ClassifierCase(_CrossValidatedCase[Classifier]):
    """The case of a classifier. Its output is that of `fit_folds`, with the default selector."""

    def build_components(self, matrix: Matrix) -> _Components:
        return _create_default_selector(), self.method, []

    def call_method(self, matrix: Matrix) -> None:
        self.run_analysis(matrix)

    def run_analysis(self, matrix: Matrix, backend: BackendSpec = CPU_BACKEND) -> Output:
        return self.fit_folds(matrix.to_dense(), range(_FOLD_COUNT), create_context(backend))

    def check_output(self) -> None:
        """Check that all class scores are finite."""
        assert_condition(
            all(np.isfinite(scores).all() for _, scores in self.reference_output),
            "scores returns NaN or infinite values; return a finite score for every class",
        )

    def check_kind_capabilities(self) -> None:
        self.check_multiclass_support(self.method.two_classes_only)


class PreparationCase(_CrossValidatedCase[Preparation]):
    """The case of a preprocessing step. Its output is the values and names of the new matrix."""

    def generate_inputs(self) -> Iterator[Matrix]:
        """Yield positive values, centered values, counts with column groups, and mass spectra."""
        matrix = make_marker_data()
        column_groups = [str(column // 2) for column in range(matrix.shape[1])]
        yield matrix
        yield matrix.replace(values=matrix.values - matrix.values.mean(axis=0))
        yield matrix.replace(
            values=(10 * matrix.values).round(), column_annotations={"groups": column_groups}
        )
        yield datasets.planted_spectra(samples=[6, 6], points=1200, peaks=8).matrix

    def build_components(self, matrix: Matrix) -> _Components:
        try:
            check_steps([self.method])
        except GinghamError:
            raise SkipClause("the method is not fitted in folds") from None
        return _create_default_selector(), None, [self.method.settled(matrix, [])]

    def call_method(self, matrix: Matrix) -> None:
        self.method.settled(matrix, []).apply(matrix, [])

    def run_analysis(self, matrix: Matrix, backend: BackendSpec = CPU_BACKEND) -> Output:
        # `prepare` always runs on the CPU, so another backend is compared through a fold. An empty
        # output signals a mismatch.
        if backend != CPU_BACKEND:
            device_output = self.fit_folds(matrix, range(1), create_context(backend))
            if not is_close(device_output, self.first_fold_output, tolerance=2e-3):
                return []
        prepared = prepare(matrix, self.method)
        return [prepared.to_dense().values, prepared.row_names, prepared.column_names]


def _create_default_selector() -> Selector:
    return resolve_method(Selector, {}, size=_PANEL_SIZE)
