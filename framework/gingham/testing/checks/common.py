"""The checks that are the same for every kind of method."""

import json
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse

from gingham.backends.thread_pools import limit_blas_threads
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError, PluginError
from gingham.interfaces import Method
from gingham.registry.schemas import build_parameter_schema
from gingham.registry.validation import validate_model
from gingham.testing._cupy_mock.array import mock_cupy
from gingham.testing.checks.base import (
    ContractCase,
    SkipClause,
    assert_condition,
    copy_matrix,
    create_context,
    is_close,
    wrap_errors,
)

_MODIFIED_INPUT_MESSAGE = (
    "the method modifies its input; work on a copy, as in values = matrix.values.copy()"
)


def check_description(method: Method) -> None:
    """Check the summary, the parameter descriptions, the model configuration and the schema."""
    cls = type(method)
    assert_condition(
        cls.summary.endswith(".") and "\n" not in cls.summary,
        "summary must be one line that ends with a period, because reports quote it",
    )
    for name, field in cls.model_fields.items():
        assert_condition(
            field.description,
            f'{name} has no description; write Field(default=..., description="...")',
        )
    assert_condition(
        cls.model_config.get("frozen") and cls.model_config.get("extra") == "forbid",
        'model_config must have frozen=True and extra="forbid"; remove the override',
    )
    build_parameter_schema(cls)


def check_round_trip(method: Method) -> None:
    """Check that the parameters are unchanged after being written to a spec and read back."""
    with wrap_errors("the parameters cannot be written to a spec; use JSON-compatible types"):
        parameters = json.loads(json.dumps(method.to_spec(), allow_nan=False))
    del parameters["method"]
    with wrap_errors(
        "the method rejects its serialized parameters; make each default satisfy its type and "
        "bounds"
    ):
        restored = validate_model(type(method), parameters)
    for name, value in method:
        assert_condition(
            getattr(restored, name) == value,
            f"{name} is written to a spec as {value!r} but read back as "
            f"{getattr(restored, name)!r}; use a default of the declared type, and make validators "
            "leave a valid value unchanged",
        )


def check_input_unchanged(case: ContractCase[Any]) -> None:
    """Check that the method modifies neither the values nor the names of its input."""
    for matrix in [copy_matrix(case.data), *[_to_sparse(case.data)] * case.method.accepts_sparse]:
        original_digest = matrix.compute_sha256()
        try:
            case.call_method(matrix)
        except Exception as error:  # A later clause reports every other failure.
            if "read-only" in str(error) or "readonly" in str(error):
                raise PluginError(_MODIFIED_INPUT_MESSAGE) from error
        assert_condition(matrix.compute_sha256() == original_digest, _MODIFIED_INPUT_MESSAGE)


def check_determinism(case: ContractCase[Any]) -> None:
    """Check that a run repeats exactly, even after a run on different data."""
    expected, permuted_data = case.reference_output, _make_permuted_data(case)
    case.run_analysis(permuted_data)
    assert_condition(
        is_close(case.run_analysis(copy_matrix(case.data)), expected, tolerance=0),
        "two runs with the same seed differ; draw all random numbers from context.rng(), and keep "
        "no state between calls",
    )


def check_capabilities(case: ContractCase[Any]) -> None:
    """Check that the method has each capability that its class attributes declare."""
    method = case.method
    if method.accepts_sparse:
        fix = "handle a SciPy CSR array in matrix.values, or remove accepts_sparse"
        with wrap_errors(f"the method fails on a sparse matrix; {fix}"):
            output = case.run_analysis(_to_sparse(case.data))
        assert_condition(
            not case.sparse_must_match_dense or is_close(output, case.reference_output),
            f"sparse and dense input produce different results; {fix}",
        )
    if method.accepts_missing:
        fix = "ignore NaN, as np.nanmean does, or remove accepts_missing"
        with wrap_errors(f"the method fails on missing values; {fix}"):
            output = case.run_analysis(case.make_data_with_missing_values())
        assert_condition(
            case.is_similar_to_reference(output),
            f"a few missing values change the result substantially; {fix}",
        )
    if method.thread_safe:
        _check_thread_safety(case)
    case.check_kind_capabilities()


def check_backend_agreement(case: ContractCase[Any]) -> None:
    """Check that the `cupy` backend returns the same output as the `numpy` backend."""
    if not case.method.runs_on_gpu:
        raise SkipClause("the method does not declare runs_on_gpu")
    fix = (
        "move arrays with context.backend.to_device and to_host, and compute with context.xp; "
        "or remove runs_on_gpu"
    )
    with (
        _use_gpu_or_mock() as device_name,
        wrap_errors(f"the method fails on {device_name}; {fix}"),
    ):
        output = case.run_analysis(case.data, "cupy")
    assert_condition(
        is_close(output, case.reference_output, tolerance=2e-3),
        f"{device_name} and the CPU produce different results; draw random numbers from "
        "context.rng() instead of xp.random, and break ties deterministically, as "
        'argsort(kind="stable") does',
    )


@contextmanager
def _use_gpu_or_mock() -> Iterator[str]:
    """Yield the name of the GPU, or install the CuPy mock if there is no GPU."""
    try:
        device_name = create_context("cupy").backend.device
    except GinghamError:
        device_name = ""
    if device_name:
        yield device_name
    elif shutil.which("g++"):
        with mock_cupy():
            yield "the CuPy mock"
    else:
        raise SkipClause("there is no GPU, and the CuPy mock requires g++")


def _check_thread_safety(case: ContractCase[Any]) -> None:
    fix = "keep no state outside a call, or remove thread_safe"
    matrices, switch_interval = [case.data, _make_permuted_data(case)], sys.getswitchinterval()
    serial_outputs = [case.reference_output, case.run_analysis(matrices[1])]
    sys.setswitchinterval(1e-5)  # Otherwise a short call would end before the second one starts.
    try:
        with (
            limit_blas_threads(),
            wrap_errors(f"the method fails in two concurrent threads; {fix}"),
            ThreadPoolExecutor(2) as pool,
        ):
            concurrent_outputs = list(pool.map(case.run_analysis, matrices))
    finally:
        sys.setswitchinterval(switch_interval)
    assert_condition(
        is_close(concurrent_outputs, serial_outputs),
        f"concurrent and serial runs produce different results; {fix}",
    )


def _make_permuted_data(case: ContractCase[Any]) -> Matrix:
    """Return `case.data` with its rows reversed and its columns rotated."""
    return case.data.replace(values=np.roll(case.data.values[::-1], 3, axis=1))


def _to_sparse(matrix: Matrix) -> Matrix:
    return matrix.replace(values=sparse.csr_array(matrix.values))
