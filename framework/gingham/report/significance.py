"""The report's explanation of a significance test, for readers who are not statisticians."""

import math
from collections.abc import Iterator

from gingham.report.model import Verdict
from gingham.results.records import TestRecord

_UNTESTED_VERDICT = Verdict(
    "unsure",
    "Not tested",
    [
        "No significance test was run. A search finds patterns even in random data, so treat this "
        "result as a hypothesis and not as evidence."
    ],
)


def create_verdict(test: TestRecord | None, p_value: float | None, caveats: list[str]) -> Verdict:
    """Return the verdict on an analysis's best result.

    Parameters
    ----------
    test : TestRecord or None
        None if the test was skipped.
    p_value : float or None
        The p-value of the best result, or None if the search found nothing to test.
    caveats : list of str
        Sentences to append to the explanation.

    Returns
    -------
    Verdict
    """
    if test is None:
        return _UNTESTED_VERDICT
    is_significant = p_value is not None and p_value <= test.alpha
    outcome = " ".join(_describe_outcome(test, p_value, is_significant))
    sentences = [_describe_null_model(test), outcome, *caveats]
    if not is_significant:
        return Verdict("failed", "Not significant", sentences)
    if not test.corrected:
        return Verdict("unsure", "Passes a test that random data can also pass", sentences)
    return Verdict("passed", "Statistically significant", sentences)


def describe_test(test: TestRecord) -> str:
    """Return the methods paragraph's statement of the null model and the significance level."""
    return (
        f"Results were compared with {test.description}, and were considered significant at p ≤ "
        f"{test.alpha:g}."
        + ("" if test.corrected else " These p-values are not corrected for the search.")
    )


def format_p_value(p_value: float) -> str:
    """Return "p = ...", or an upper bound if the tail probability may have underflowed to 0."""
    return f"p = {p_value:.3g}" if p_value > 1e-300 else "p < 1e-300"


def _describe_null_model(test: TestRecord) -> str:
    start = "A search finds patterns even in random data, so the" if test.corrected else "The"
    return f"{start} result was compared with {test.description}."


def _describe_outcome(
    test: TestRecord, p_value: float | None, is_significant: bool
) -> Iterator[str]:
    if p_value is None:
        yield "The search found nothing to test."
        return
    is_minimum = test.smallest_p is not None and math.isclose(p_value, test.smallest_p)
    if is_minimum:
        yield "No random data set scored as well as the real data."
    elif test.corrected:
        frequency = "rarely scores" if is_significant else "too often scores"
        yield f"Random data {frequency} as well as the real data."
    yield (
        f"The test yields {format_p_value(p_value)}, and a p-value of {test.alpha:g} or less is "
        "significant."
    )
    if is_minimum:
        yield "This is the smallest p-value possible with this number of random data sets."
    if not is_significant:
        yield "This does not prove that the data has no pattern, only that this search found none."
