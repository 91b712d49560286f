"""The clauses of the plugin contract, and the function that checks a method against them."""

from collections.abc import Callable
from typing import Any

from gingham.errors import GinghamError, format_exception
from gingham.interfaces import Method
from gingham.registry.declarations import check_declaration
from gingham.registry.error_attribution import attribute_plugin_errors
from gingham.registry.validation import validate_model
from gingham.testing.checks import common
from gingham.testing.checks.bander import BanderCase
from gingham.testing.checks.base import ContractCase, SkipClause
from gingham.testing.checks.biclusterer import BiclustererCase
from gingham.testing.checks.selector import ClassifierCase, PreparationCase, SelectorCase
from gingham.testing.checks.significance import NullModelCase, SignificanceTestCase

_CASE_CLASSES: dict[str, type[ContractCase[Any]]] = {
    "biclusterer": BiclustererCase,
    "bander": BanderCase,
    "selector": SelectorCase,
    "classifier": ClassifierCase,
    "preparation": PreparationCase,
    "test": SignificanceTestCase,
    "null-model": NullModelCase,
}
_STATIC_CHECKS: dict[str, Callable[[Method], None]] = {
    "declaration": common.check_description,
    "round trip": common.check_round_trip,
}
_RUNTIME_CHECKS: dict[str, Callable[[ContractCase[Any]], None]] = {
    "input unchanged": common.check_input_unchanged,
    "valid output": lambda case: case.check_output(),
    "determinism": common.check_determinism,
    "declared needs": common.check_capabilities,
    "batch": lambda case: case.check_batching(),
    "backends": common.check_backend_agreement,
    "no leak": lambda case: case.check_leakage(),
}
# The later clauses compare runs, which is meaningless once one of these has failed.
_PREREQUISITE_CLAUSES = ("input unchanged", "valid output", "determinism")

CLAUSES = (*_STATIC_CHECKS, *_RUNTIME_CHECKS)
"""The names of the contract clauses, in the order in which `check_plugin` checks them."""


class ContractError(AssertionError):
    """The error that `check_plugin` raises for a method that violates the plugin contract.

    Attributes
    ----------
    broken : dict of str to str
        The cause and the suggested fix for each failed clause, by clause name.
    """

    def __init__(self, name: str, broken: dict[str, str]) -> None:
        lines = "".join(f"\n  {clause}: {message}" for clause, message in broken.items())
        super().__init__(f"{name} violates the plugin contract{lines}")
        self.broken = broken


def check_plugin(
    plugin: type[Method] | Method, *, data: Any = None, labels: Any = None
) -> dict[str, str]:
    """Check a method against the plugin contract by running it on small data sets.

    Parameters
    ----------
    plugin : Method subclass or Method
        The method to check. A class is instantiated with its default parameters.
    data : array-like of shape (row_count, column_count) or Matrix, optional
        Data with clear structure that replaces the generated data, for a method that requires
        another kind of input.
    labels : array-like of shape (row_count,), optional
        The class of each row of `data`. Checks that run a selection require it, unless `data` has
        the row annotation `class`.

    Returns
    -------
    dict of str to str
        The outcome of each clause in `CLAUSES`: "passed", or "skipped: " followed by the reason
        why the clause does not apply.

    Raises
    ------
    ContractError
        If a clause fails. The message states the cause and a fix for each failed clause.
    GinghamError
        If `plugin` is a class with a required parameter.

    Notes
    -----
    Readers, generators and backends are checked only against "declaration" and "round trip". If
    "input unchanged", "valid output" or "determinism" fails, the later clauses are not checked.
    Without a GPU, "backends" uses a strict CuPy mock, and is skipped if g++ is not installed.

    Examples
    --------
    >>> anova = next(entry.cls for entry in gingham.methods("selector") if entry.name == "anova")
    >>> check_plugin(anova)["no leak"]
    'passed'
    """
    __tracebackhide__ = True  # pytest omits this frame from tracebacks.
    cls = type(plugin) if isinstance(plugin, Method) else plugin
    try:
        check_declaration(cls)
    except GinghamError as error:
        name = getattr(cls, "__name__", "the plugin")
        raise ContractError(name, {"declaration": str(error)}) from None
    method = plugin if isinstance(plugin, Method) else _instantiate_with_defaults(cls)
    results = _ClauseResults()
    for clause, static_check in _STATIC_CHECKS.items():
        results.run_check(clause, static_check, method)
    case = _CASE_CLASSES[cls.kind](method, data, labels) if cls.kind in _CASE_CLASSES else None
    for clause, runtime_check in _RUNTIME_CHECKS.items():
        if case is None:
            results.outcomes[clause] = f"skipped: check_plugin does not run a {cls.kind}"
        elif not results.errors.keys() & _PREREQUISITE_CLAUSES:
            results.run_check(clause, runtime_check, case)
    if results.errors:
        messages = {clause: format_exception(error) for clause, error in results.errors.items()}
        causes = (_find_root_cause(error) for error in results.errors.values())
        raise ContractError(cls.name, messages) from next(filter(None, causes), None)
    return results.outcomes


class _ClauseResults:
    """The outcomes of the passed and skipped clauses, and the errors of the failed ones."""

    def __init__(self) -> None:
        self.outcomes: dict[str, str] = {}
        self.errors: dict[str, Exception] = {}

    def run_check[T](self, clause: str, check: Callable[[T], None], subject: T) -> None:
        try:
            with attribute_plugin_errors():
                check(subject)
        except SkipClause as reason:
            self.outcomes[clause] = f"skipped: {reason}"
        except Exception as error:  # One failed clause must not hide the others.
            self.errors[clause] = error
        else:
            self.outcomes[clause] = "passed"


def _instantiate_with_defaults(cls: type[Method]) -> Method:
    if required_names := [name for name, field in cls.model_fields.items() if field.is_required()]:
        raise GinghamError(
            f"{cls.name} has no default for {required_names[0]}; pass an instance to check_plugin"
        )
    return validate_model(cls, {}, cls.name)


def _find_root_cause(error: BaseException) -> BaseException | None:
    """Return the end of the `__cause__` chain of `error`, or None if it is a `GinghamError`."""
    while error.__cause__ is not None:
        error = error.__cause__
    return None if isinstance(error, GinghamError) else error
