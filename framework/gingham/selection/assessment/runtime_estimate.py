"""Runtime estimates, and the warnings that precede a long run."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gingham.interfaces import Context
from gingham.selection.search import PanelSearch

MIN_WARNING_SECONDS = 30.0  # The estimated runtime from which a warning is shown.
_FAST_FIT_SECONDS, _SLOW_FIT_SECONDS = 0.05, 30


@contextmanager
def monitor_first_fit(search: PanelSearch, context: Context) -> Iterator[None]:
    """Notify the user if the enclosed first fit is slow, since the estimate must wait for it."""
    message = (
        f"The first fit of {search.method.name} has taken {format_duration(_SLOW_FIT_SECONDS)} so "
        "far. Nested cross-validation needs dozens of fits, and the permutation test thousands; "
        "a runtime estimate follows when this fit finishes."
    )
    timer = threading.Timer(_SLOW_FIT_SECONDS, context.log_message, [message])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def estimate_evaluation_seconds(
    search: PanelSearch, first_fit_seconds: float, context: Context
) -> float:
    """Estimate the runtime of one nested cross-validation.

    Parameters
    ----------
    search : PanelSearch
        It must have an evaluation.
    first_fit_seconds : float
        The duration of the fit to all samples. It may include imports and compilation, so an
        intermediate duration is measured again on outer splits.
    context : Context

    Returns
    -------
    float
    """
    assert search.evaluation is not None
    nested_cv, procedure = search.create_nested_cv(context), search.procedure
    outer_splits = nested_cv.splitter.create_outer_splits(
        search.design.labels[None], search.evaluation
    )
    fit_count = len(outer_splits.train) * (1 + search.evaluation.inner * (len(procedure.sizes) > 1))
    thread_count = context.backend.thread_count if procedure.thread_safe else 1
    if first_fit_seconds < _FAST_FIT_SECONDS and procedure.classifier.runs_on_gpu:
        # Batching speeds up fast fits about fourfold.
        return first_fit_seconds * fit_count / thread_count / 4
    if first_fit_seconds > _SLOW_FIT_SECONDS:  # No compilation takes that long.
        return first_fit_seconds * max(1, fit_count / thread_count)
    # Two concurrent fits show whether the procedure scales with threads.
    timed_splits, start_time = outer_splits.take(slice(min(2, thread_count))), time.perf_counter()
    procedure.predict(nested_cv.samples, timed_splits, context.without_reporting())
    return (time.perf_counter() - start_time) * max(1, fit_count / thread_count)


def format_runtime_warning(
    search: PanelSearch, evaluation_seconds: float, replicate_count: int, elapsed_seconds: float = 0
) -> str | None:
    """Describe the expected runtime of a selection analysis, and how to reduce it.

    Parameters
    ----------
    search : PanelSearch
    evaluation_seconds : float
        The runtime of one evaluation, which each replicate of the test repeats.
    replicate_count : int
        The number of permutations, or 0 without a test.
    elapsed_seconds : float, default 0
        The time that the analysis has already taken.

    Returns
    -------
    str or None
        None if the total is below `MIN_WARNING_SECONDS`.
    """
    if (
        total_seconds := elapsed_seconds + evaluation_seconds * (1 + replicate_count)
    ) < MIN_WARNING_SECONDS:
        return None
    suggestions, evaluation = [], search.evaluation
    estimate = f"{search.method.name} will take about {format_duration(total_seconds)}"
    if replicate_count:
        estimate += (
            f": {format_duration(evaluation_seconds)} for the panel, and as long for each of "
        )
        estimate += f"{replicate_count} permutations, which stop early if the test cannot pass"
        suggestions += ["skip the permutation test (--test none)"]
        suggestions += ["use 19 replicates (--replicates 19)"] * (replicate_count > 19)
    if evaluation and len(search.procedure.sizes) > 1:
        suggestions.append("set a fixed panel size (--set size=10)")
    if evaluation and (evaluation.repeats or 1) > 1:
        suggestions.append("lower evaluate.repeats")
    if not search.method.decides_size:  # Such a selector's thresholds assume unfiltered features.
        suggestions.append("chain it after a fast filter, such as anova")
    suggestions.append(
        f"check its parameters for a cheaper setting (gingham methods {search.method.name})"
    )
    return f"{estimate}. To reduce the runtime: {'; or '.join(suggestions)}."


def format_comparison_warning(
    seconds_by_label: dict[str, float], replicate_count: int
) -> str | None:
    """Describe the expected runtime of a comparison of selectors, and how to reduce it.

    Parameters
    ----------
    seconds_by_label : dict of str to float
        The runtime of one evaluation of each selector.
    replicate_count : int
        The number of permutations, or 0 without a test.

    Returns
    -------
    str or None
        None if the total is below `MIN_WARNING_SECONDS`.
    """
    if (
        total_seconds := sum(seconds_by_label.values()) * (1 + replicate_count)
    ) < MIN_WARNING_SECONDS:
        return None
    slowest_labels = sorted(seconds_by_label, key=seconds_by_label.__getitem__, reverse=True)[:3]
    runtimes = ", ".join(
        f"{label} {format_duration(seconds_by_label[label] * (1 + replicate_count))}"
        for label in slowest_labels
    )
    test_suggestion = "skip the permutation test (--test none); or " * bool(replicate_count)
    return (
        f"The comparison will take about {format_duration(total_seconds)}. To reduce the runtime: "
        f"{test_suggestion}remove the slowest methods ({runtimes}); or set a fixed panel size "
        "(--set evaluate.sizes=10)."
    )


def format_duration(seconds: float) -> str:
    """Format `seconds` in seconds, minutes or hours, rounded to two significant digits."""
    for unit, unit_seconds in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * unit_seconds:
            return f"{float(f'{seconds / unit_seconds:.2g}'):,.0f} {unit}"
    return f"{float(f'{seconds:.2g}'):g} s"
