"""The Python functions that run analyses. Each builds a spec for the same runner as the CLI."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from types import EllipsisType, MappingProxyType
from typing import Any, NamedTuple, cast

from gingham.analysis.run import Run
from gingham.api.types import (
    Covariates,
    GeneSetsSpec,
    MatrixLike,
    MethodSpec,
    SampleMetadata,
    SampleSheet,
    StepsSpec,
)
from gingham.bands.result import BandResult
from gingham.biclusters.result import BiclusterResult
from gingham.comparison.settings import ComparisonRequest
from gingham.data.bicluster import Bicluster
from gingham.errors import GinghamError
from gingham.inputs.arguments import build_input_fields, build_labeled_input_fields
from gingham.interfaces import Biclusterer, Selector
from gingham.pipeline.analysis_types import get_analysis_type
from gingham.pipeline.loading import read_spec, validate_spec
from gingham.pipeline.runner import run_and_save_results, run_in_memory
from gingham.registry import get_catalog, resolve_method
from gingham.registry.resolution import resolve_method_class
from gingham.selection.evaluation.settings import Evaluation
from gingham.selection.result import PanelResult

_TEST_PARAMETERS = ("replicates", "null_model")


class _RunSettings(NamedTuple):
    """The arguments that belong at the top level of the spec."""

    seed: int
    backend: MethodSpec
    scheduler: object


def bicluster(
    data: MatrixLike,
    method: MethodSpec = "isa",
    *,
    prepare: StepsSpec = None,
    test: MethodSpec | None = "permutation",
    groups: SampleMetadata = None,
    batches: SampleMetadata = None,
    covariates: Covariates = None,
    sample_sheet: SampleSheet = None,
    gene_sets: GeneSetsSpec = None,
    seed: int = 0,
    backend: MethodSpec = "auto",
    scheduler: object = None,
    **parameters: Any,
) -> BiclusterResult:
    """Find biclusters, and test them by repeating the entire search on random data.

    Parameters
    ----------
    data : matrix or path-like of shape (feature_count, sample_count)
        A NumPy, SciPy sparse, pandas, CuPy or AnnData matrix, a `Matrix`, or the path of a file.
        Data that is known to have samples in rows, such as AnnData, is transposed.
    method : str, mapping or Biclusterer, default "isa"
        A name, a mapping such as ``{"method": "isa", "starts": 500}``, or an instance.
    prepare : str, mapping, Preparation or a list of those, optional
        Preprocessing steps. The default depends on the data, and "none" applies no step.
    test : str, mapping, SignificanceTest or None, default "permutation"
        The significance test, such as ``{"replicates": 999}``. None skips it.
    groups : sequence of shape (sample_count,), mapping, str or path-like, optional
        The group of each column. The columns of a group are replicates, and are averaged. By
        default replicates are detected from the values, and "none" disables the detection.
    batches : same forms as `groups`, optional
        The batch of each sample. Each row's median in each batch is removed, and the test shuffles
        values only within a batch.
    covariates : list of str, DataFrame or array of shape (sample_count, covariate_count), optional
        Variables such as age and sex, whose linear effects are removed from each row.
    sample_sheet : path-like or DataFrame, optional
        A table with a row for each sample, matched by name. `groups`, `batches` and `covariates`
        can name its columns.
    gene_sets : path-like or mapping, optional
        A GMT file whose sets are tested for enrichment in each bicluster.
    seed : int, default 0
        Determines every random choice.
    backend : str or mapping, default "auto"
        "auto", "numpy" or "cupy", or a mapping that also sets `threads` or `memory`.
    scheduler : str or distributed.Client, optional
        The address or scheduler file of a Dask cluster that runs the tasks, or a client.
    **parameters
        The parameters of `method`.

    Returns
    -------
    BiclusterResult
        The sequence of biclusters that pass the test, best first.

    Examples
    --------
    >>> matrix, truth = gingham.datasets.planted_biclusters(rows=800, columns=80, blocks=2)
    >>> len(gingham.bicluster(matrix, starts=20))
    2
    """
    source = build_input_fields(
        data, groups=groups, batches=batches, covariates=covariates, sample_sheet=sample_sheet
    )
    settings = {"prepare": prepare, "test": test, "gene_sets": gene_sets}
    run_settings = _RunSettings(seed, backend, scheduler)
    result = _run_search("bicluster", source, method, parameters, settings, run_settings)
    return cast(BiclusterResult, result)


def band(
    data: MatrixLike,
    method: MethodSpec = "multistart",
    *,
    prepare: StepsSpec = None,
    test: MethodSpec | None = "permutation",
    groups: SampleMetadata = None,
    seed: int = 0,
    backend: MethodSpec = "auto",
    scheduler: object = None,
    **parameters: Any,
) -> BandResult:
    """Seriate a 0/1 matrix: order its rows and columns into a band, and test that order.

    Parameters
    ----------
    data : matrix or path-like of shape (row_count, column_count)
        Zeros and ones, dense or sparse, in any form that `bicluster` accepts.
    method : str, mapping or Bander, default "multistart"
        A name, a mapping with the key "method", or an instance.
    prepare, test, groups, seed, backend, scheduler
        As in `bicluster`.
    **parameters
        The parameters of `method`. ``fixed="rows"`` or ``"columns"`` keeps that axis in the
        order of the input.

    Returns
    -------
    BandResult
        The row and column orders, with their scores and p-value.

    Examples
    --------
    >>> matrix, truth = gingham.datasets.planted_band(rows=80, columns=60, width=0.3)
    >>> gingham.band(matrix).p_value
    0.001
    """
    source, settings = build_input_fields(data, groups=groups), {"prepare": prepare, "test": test}
    run_settings = _RunSettings(seed, backend, scheduler)
    return cast(BandResult, _run_search("band", source, method, parameters, settings, run_settings))


def select(
    data: MatrixLike,
    labels: SampleMetadata,
    method: MethodSpec = "anova",
    *,
    prepare: StepsSpec = None,
    evaluate: Mapping[str, Any] | None = MappingProxyType({}),
    test: MethodSpec | None = "permutation",
    groups: SampleMetadata = None,
    batches: SampleMetadata = None,
    covariates: Covariates = None,
    sample_sheet: SampleSheet = None,
    keep: Sequence[str] = (),
    gene_sets: GeneSetsSpec = None,
    seed: int = 0,
    backend: MethodSpec = "auto",
    scheduler: object = None,
    **parameters: Any,
) -> PanelResult:
    """Select a biomarker panel, evaluate it by nested cross-validation, and test it.

    Parameters
    ----------
    data : matrix or path-like of shape (sample_count, feature_count)
        In any form that `bicluster` accepts. It is transposed if `labels` match its columns.
    labels : sequence of shape (sample_count,), mapping, str or path-like
        The class of each sample, or the name of the column or file that contains the classes.
    method : str, mapping, Selector or scikit-learn selector, default "anova"
        A name, a mapping with the key "method", or an instance.
    prepare : str, mapping, Preparation or a list of those, optional
        Preprocessing steps. Those with fitted state are fitted inside each fold.
    evaluate : mapping or None
        The settings of the evaluation, such as ``{"classifier": "lda", "outer": 10}``. None
        skips it.
    test : str, mapping, SignificanceTest or None, default "permutation"
        The significance test, which repeats the procedure on permuted labels. None skips it.
    groups : same forms as `labels`, optional
        The group of each sample, such as its patient. A group is never split between folds.
        Undeclared replicates are detected from the values; "none" disables the detection.
    batches : same forms as `labels`, optional
        The site or run of each sample. Its effect is removed inside each fold, and labels are
        permuted only within a batch.
    covariates : list of str, DataFrame or array of shape (sample_count, covariate_count), optional
        Variables such as age and sex, whose linear effects are removed inside each fold.
    sample_sheet : path-like or DataFrame, optional
        A table with a row for each sample, matched by name. `labels`, `groups`, `batches` and
        `covariates` can name its columns.
    keep : sequence of str, optional
        Columns to use as features although they look like identifiers, dates, a copy of the labels
        or prefixed annotations, as names or glob patterns.
    gene_sets : path-like or mapping, optional
        A GMT file whose sets are tested for enrichment in the panel.
    seed, backend, scheduler
        As in `bicluster`.
    **parameters
        The parameters of `method`, such as `size`.

    Returns
    -------
    PanelResult
        The panel, with its held-out performance, stability and p-value.

    Examples
    --------
    >>> samples, truth = gingham.datasets.planted_markers(markers=5, effect=2)
    >>> panel = gingham.select(samples, truth.labels, size=5)
    >>> sorted(panel.features) == sorted(truth.markers), panel.p_value
    (True, 0.01)
    """
    if key := _find_misplaced_key("select", method, parameters.keys() & Evaluation.model_fields):
        raise GinghamError(f"{key} belongs to the evaluation; write evaluate={{{key!r}: ...}}")
    source = build_labeled_input_fields(
        data,
        labels=labels,
        groups=groups,
        batches=batches,
        covariates=covariates,
        sample_sheet=sample_sheet,
    )
    source["keep"] = keep
    settings = {"prepare": prepare, "evaluate": evaluate, "test": test, "gene_sets": gene_sets}
    run_settings = _RunSettings(seed, backend, scheduler)
    result = _run_search("select", source, method, parameters, settings, run_settings)
    return cast(PanelResult, result)


def compare(
    data: MatrixLike,
    labels: SampleMetadata = None,
    methods: str | Sequence[MethodSpec] | Mapping[str, MethodSpec] | None = None,
    *,
    prepare: StepsSpec = None,
    evaluate: Mapping[str, Any] = MappingProxyType({}),
    test: MethodSpec | EllipsisType | None = ...,
    groups: SampleMetadata = None,
    batches: SampleMetadata = None,
    covariates: Covariates = None,
    sample_sheet: SampleSheet = None,
    keep: Sequence[str] = (),
    truth: str | PathLike[str] | Iterable[Bicluster] | None = None,
    gene_sets: GeneSetsSpec = None,
    seed: int = 0,
    backend: MethodSpec = "auto",
    scheduler: object = None,
) -> Any:
    """Run several selectors on the same folds, or several biclusterers on the same matrix.

    Parameters
    ----------
    data : matrix or path-like
        As in `select` for selectors, and as in `bicluster` for biclusterers.
    labels : sequence of shape (sample_count,), mapping, str or path-like, optional
        The class of each sample. Selectors require it.
    methods : list, mapping or "all", optional
        The methods, or a mapping from a label to each. The default and "all" mean selectors if
        there are `labels`, and biclusterers otherwise.
    test : str, mapping, SignificanceTest or None, optional
        By default biclusterers use the permutation test, and selectors use no test.
    truth : list of Bicluster, BiclusterResult or path-like, optional
        For biclusterers, the ground truth. A path names a result directory or its `members.tsv`.
    groups, batches, covariates, sample_sheet
        The study design, as in `select` and `bicluster`.
    keep, prepare, evaluate, gene_sets, seed, backend, scheduler
        As in `select` and `bicluster`.

    Returns
    -------
    ComparisonResult or BiclusterComparisonResult
        For selectors, each method's panel and its paired difference from the first method. For
        biclusterers, each method's biclusters and how well they match each other and the truth.

    Examples
    --------
    >>> samples, truth = gingham.datasets.planted_markers(features=200, effect=2)
    >>> comparison = gingham.compare(samples, truth.labels, ["anova", "random-projection"])
    >>> comparison.best
    'anova'

    >>> matrix, truth = gingham.datasets.planted_biclusters(rows=400, columns=60, blocks=1)
    >>> comparison = gingham.compare(matrix, methods=["isa", "isa-median"], truth=truth, test=None)
    >>> comparison.measures["isa"].recovery > 0.9
    True
    """
    request = ComparisonRequest(methods, has_labels=labels is not None)
    settings = {
        "compare": request.expand_method_specs() if methods is None else methods,
        "prepare": prepare,
        "truth": truth,
        "gene_sets": gene_sets,
        **({} if evaluate == {} else {"evaluate": evaluate}),
        **({} if test is ... else {"test": test}),
    }
    if methods is None and _is_biclusterer_list(labels):
        raise GinghamError("the second argument is labels; pass the methods as methods=[...]")
    if request.kind == Selector.kind:
        source = build_labeled_input_fields(
            data,
            labels=labels,
            groups=groups,
            batches=batches,
            covariates=covariates,
            sample_sheet=sample_sheet,
        )
    elif labels is not None:
        raise GinghamError("labels are for selectors, not biclusterers; remove them")
    else:
        source = build_input_fields(
            data, groups=groups, batches=batches, covariates=covariates, sample_sheet=sample_sheet
        )
    source["keep"] = keep
    return _run_analysis("compare", source, settings, _RunSettings(seed, backend, scheduler))


def run(
    spec: str | PathLike[str] | Mapping[str, Any],
    *,
    out: str | PathLike[str] | None = None,
    scheduler: object = None,
) -> Run:
    """Run a spec, and write its result directory.

    After an interruption, the same call resumes from the checkpoints in that directory.

    Parameters
    ----------
    spec : path-like or mapping
        A spec file in YAML, TOML or JSON, or its content.
    out : path-like, optional
        Replaces the spec's `output`.
    scheduler : str or distributed.Client, optional
        Replaces the spec's `scheduler`.

    Returns
    -------
    Run
        The result of each analysis, by name.
    """
    run_spec = validate_spec(spec) if isinstance(spec, Mapping) else read_spec(Path(spec))
    return run_and_save_results(run_spec.apply_overrides(out, scheduler))


def _is_biclusterer_list(value: object) -> bool:
    names = {entry.name for entry in get_catalog().list_entries(Biclusterer.kind)}
    return isinstance(value, list | tuple) and bool(value) and names.issuperset(map(str, value))


def _run_search(
    kind: str,
    source: dict[str, Any],
    method: MethodSpec,
    parameters: dict[str, Any],
    settings: dict[str, Any],
    run_settings: _RunSettings,
) -> object:
    """Run the analysis of one `method`, with its `parameters` passed as keyword arguments."""
    if key := _find_misplaced_key(kind, method, parameters.keys() & _TEST_PARAMETERS):
        raise GinghamError(f"{key} belongs to the test; write test={{{key!r}: ...}}")
    search_method = resolve_method(get_analysis_type(kind).interface, method, **parameters)
    return _run_analysis(kind, source, {kind: search_method, **settings}, run_settings)


def _find_misplaced_key(kind: str, method: MethodSpec, keys: set[str]) -> str | None:
    """Return the first of `keys` that is not a parameter of `method`."""
    fields = (
        resolve_method_class(get_analysis_type(kind).interface, method).model_fields if keys else {}
    )
    return min(keys - fields.keys(), default=None)


def _run_analysis(
    name: str, source: dict[str, Any], settings: dict[str, Any], run_settings: _RunSettings
) -> object:
    content = {"input": source, **run_settings._asdict(), "analyses": {name: settings}}
    return run_in_memory(validate_spec(content))[name]
