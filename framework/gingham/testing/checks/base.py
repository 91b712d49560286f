"""The base class of the contract cases, and the assertions that the checks use."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from gingham.data.matrix import Matrix
from gingham.errors import GinghamError, PluginError, format_exception
from gingham.inputs.loading import load_matrix
from gingham.interfaces import BackendChoice, Context, Method
from gingham.registry import resolve_method
from gingham.registry.error_attribution import attribute_plugin_errors

type BackendSpec = str | dict[str, Any]
type Output = Any
"""The output of a run, as nested lists of numbers, strings and host arrays."""

CPU_BACKEND: dict[str, Any] = {"method": "numpy", "threads": 1}
SEED = 1


class SkipClause(Exception):  # noqa: N818
    """Raised by a check whose clause does not apply to the method. The message is the reason."""


class ContractCase[M: Method](ABC):
    """A method and the data on which it is checked. Each kind of method has a subclass.

    Parameters
    ----------
    method : Method
    data : array-like of shape (row_count, column_count) or None
        The caller's data, or None to use `generate_inputs`.
    labels : array-like of shape (row_count,) or None
        The caller's class labels.

    Attributes
    ----------
    sparse_must_match_dense : bool
        Whether a sparse input must produce the same output as its dense equivalent.
    """

    sparse_must_match_dense: ClassVar[bool] = True

    def __init__(self, method: M, data: Any, labels: Any) -> None:
        self.method, self.labels = method, labels
        self._user_data = None if data is None else load_matrix(data)

    @abstractmethod
    def generate_inputs(self) -> Iterator[Matrix]:
        """Yield a matrix with clear structure for each input type that this kind may require."""

    @abstractmethod
    def run_analysis(self, matrix: Matrix, backend: BackendSpec = CPU_BACKEND) -> Output:
        """Run the method on `matrix` as a user would, and return the output to compare."""

    @abstractmethod
    def call_method(self, matrix: Matrix) -> None:
        """Call the method on `matrix` itself, whereas `run_analysis` may pass it a copy."""

    @cached_property
    def data(self) -> Matrix:
        """The first input that the method accepts, or the first input if it rejects them all."""
        user_data = self._user_data
        inputs = list(self.generate_inputs()) if user_data is None else [user_data.to_dense()]
        return next((matrix for matrix in inputs if not self._is_rejected(matrix)), inputs[0])

    def _is_rejected(self, matrix: Matrix) -> bool:
        try:
            self.call_method(copy_matrix(matrix))
        except Exception as error:  # The checks report every other type of exception.
            return type(error) is GinghamError
        return False

    @cached_property
    def reference_output(self) -> Output:
        """The output for `data` on the CPU, with which other runs are compared."""
        try:
            return self.run_analysis(copy_matrix(self.data))
        except GinghamError as error:
            if isinstance(error, PluginError):
                raise
            raise PluginError(
                f"{error}. If the method requires other data, pass data= to check_plugin"
            ) from error

    def check_output(self) -> None:
        """Check that the output is not empty. The run itself validates its type and range."""
        assert_condition(
            len(self.reference_output),
            "the method found nothing in data with clear structure, so the later clauses cannot be "
            "checked; fix it, or pass check_plugin an instance or data= for which it has a result",
        )

    def make_data_with_missing_values(self) -> Matrix:
        """Return a copy of `data` with a few NaNs, at least one in every row and column."""
        values, counter = self.data.values.copy(), np.arange(max(self.data.shape))
        rng = np.random.default_rng(0)
        rows, columns = (rng.permutation(length)[counter % length] for length in values.shape)
        values[rows, columns] = np.nan
        return self.data.replace(values=values)

    def is_similar_to_reference(self, output: Output) -> bool:
        """Return whether the output for data with missing values approximates the reference."""
        return True

    def check_kind_capabilities(self) -> None:  # noqa: B027
        """Check the capabilities that only methods of this kind declare."""

    def check_batching(self) -> None:
        """Check that the output is the same when each batch contains a single task."""
        unbatched_output = self.run_analysis(self.data, CPU_BACKEND | {"batch_megabytes": 1e-6})
        assert_condition(
            is_close(unbatched_output, self.reference_output),
            "the result depends on the batch size; make replicate i depend only on the seed and on "
            'i, as with context.rng(f"replicate {i}")',
        )

    def check_leakage(self) -> None:
        """Check that held-out samples affect neither the fit nor another sample's prediction."""
        raise SkipClause("the method is not fitted in folds")


def create_context(backend: BackendSpec = CPU_BACKEND) -> Context:
    """Open `backend`, and return a context with the seed that all checks use."""
    return Context(resolve_method(BackendChoice, backend).open(0, 0), SEED)


def copy_matrix(matrix: Matrix) -> Matrix:
    """Return a copy of `matrix` with separate values and row names, for a method to modify."""
    return matrix.replace(values=matrix.values.copy(), row_names=matrix.row_names)


def assert_condition(condition: object, message: str) -> None:
    """Raise a `PluginError` with `message` if `condition` is false."""
    if not condition:
        raise PluginError(message)


@contextmanager
def wrap_errors(message: str) -> Iterator[None]:
    """Convert any exception except `SkipClause` to a `PluginError` that starts with `message`."""
    try:
        with attribute_plugin_errors():
            yield
    except SkipClause:
        raise
    except Exception as error:
        raise PluginError(f"{message} [{format_exception(error)}]") from error


def is_close(first: Output, second: Output, tolerance: float = 1e-4) -> bool:
    """Return whether two outputs have equal integers and strings, and close floats.

    `tolerance` is both relative and absolute. Its default allows for rounding in float32 sums.
    """
    if isinstance(first, list | tuple):
        pairs = zip(first, second, strict=False)
        return len(first) == len(second) and all(is_close(*pair, tolerance) for pair in pairs)
    first, second = np.asarray(first), np.asarray(second)
    if first.dtype.kind != "f" or first.shape != second.shape:
        return np.array_equal(first, second)
    return np.allclose(first, second, rtol=tolerance, atol=tolerance, equal_nan=True)
