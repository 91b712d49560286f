"""Null models without a search: their matrices, and a permutation test of any statistic."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, StrictInt

from gingham.analysis.preparation import coerce_input
from gingham.api.null_result import NullTestResult, assess_statistic
from gingham.api.null_search import Alternative, Statistic, StatisticSearch
from gingham.api.types import MatrixLike, MethodSpec
from gingham.backends import FloatArray, SparseArray
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.execution.progress import show_terminal_progress
from gingham.execution.resources import MemoryEstimate, ResourceRequest, count_host_bytes
from gingham.inputs.loading import load_matrix
from gingham.interfaces import BackendChoice, Context, NullModel, SignificanceTest
from gingham.interfaces.method import Model
from gingham.registry import ByName, resolve_method
from gingham.registry.validation import validate_model
from gingham.specs.models import Seed


class _Settings(Model):
    null_model: Annotated[NullModel, ByName(NullModel)]
    replicates: StrictInt = Field(ge=1, le=10_000_000)
    seed: Seed
    backend: Annotated[BackendChoice, ByName(BackendChoice)]


def null_matrices(
    data: MatrixLike,
    null_model: MethodSpec = "fixed-margins",
    replicates: int = 999,
    *,
    seed: int = 0,
    backend: MethodSpec = "auto",
) -> Iterator[FloatArray | SparseArray]:
    """Draw random matrices from a null model of `data`, lazily and in batches.

    Parameters
    ----------
    data : matrix or path-like of shape (row_count, column_count)
        In any form that `bicluster` accepts. "fixed-margins" requires zeros and ones.
    null_model : str, mapping or NullModel, default "fixed-margins"
    replicates : int, default 999
        The number of matrices.
    seed : int, default 0
        Matrix i depends only on `seed` and i.
    backend : str or mapping, default "auto"

    Returns
    -------
    iterator of arrays of shape (row_count, column_count)
        SciPy CSR arrays if `data` is sparse, and NumPy arrays otherwise.

    Examples
    --------
    >>> next(gingham.null_matrices([[1, 0, 1], [1, 1, 0]])).sum(axis=0).tolist()
    [2.0, 1.0, 1.0]
    """
    search, model, context = _plan_sampling(
        load_matrix(data), Statistic(function=len), null_model, replicates, seed, backend
    )
    return search.draw_matrices(model, replicates, context)


def null_test(
    data: MatrixLike,
    statistic: Callable[[Any], float],
    null_model: MethodSpec = "fixed-margins",
    replicates: int = 999,
    *,
    alternative: Alternative = "greater",
    seed: int = 0,
    backend: MethodSpec = "auto",
) -> NullTestResult:
    """Run a permutation test of `statistic` against the matrices that `null_matrices` draws.

    Parameters
    ----------
    data : matrix or path-like of shape (row_count, column_count)
    statistic : callable
        Accepts a NumPy array, or a SciPy CSR array if `data` is sparse, and returns one number.
    alternative : {"greater", "less"}, default "greater"
        The direction in which the observed statistic counts as extreme.
    null_model, replicates, seed, backend
        As in `null_matrices`.

    Returns
    -------
    NullTestResult
    """
    matrix = load_matrix(data)
    method = validate_model(Statistic, {"function": statistic, "alternative": alternative})
    search, model, context = _plan_sampling(matrix, method, null_model, replicates, seed, backend)
    test = resolve_method(
        SignificanceTest,
        {"null_model": model, "replicates": replicates, "stop_early": False},
        alpha=max(0.05, 1 / (1 + replicates)),
    )
    with context.backend.apply_settings():
        return assess_statistic(search, matrix, test, context)


def _plan_sampling(
    matrix: Matrix,
    method: Statistic,
    null_model: MethodSpec,
    replicates: int,
    seed: int,
    backend: MethodSpec,
) -> tuple[StatisticSearch, NullModel, Context]:
    """Validate the arguments, check the memory estimate, and open the backend."""
    settings = validate_model(
        _Settings,
        {"null_model": null_model, "replicates": replicates, "seed": seed, "backend": backend},
    )
    search = StatisticSearch(method, matrix, matrix.is_sparse)
    if settings.null_model.permutes_labels:
        raise GinghamError(
            f"null_model={settings.null_model.name!r} permutes labels and draws no matrices; "
            "use it with select"
        )
    model = settings.null_model.settled(search)
    if not (matrix.is_sparse and (matrix.host_data == 1).all()):
        search = replace(search, matrix=coerce_input(model, matrix, []))
    memory = MemoryEstimate(count_host_bytes(matrix, search.matrix), search.working_bytes)
    cpu_only_method = None if model.runs_on_gpu else model.name
    request = ResourceRequest(
        settings.backend, matrix.device_data.size, replicates, memory, cpu_only_method
    )
    return search, model, Context(request.open_backend([]), settings.seed, show_terminal_progress)
