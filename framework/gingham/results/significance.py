"""Sentences about a significance test that summaries and the report share."""

from gingham.results.records import TestRecord


def describe_null_distribution(test: TestRecord | None) -> list[str]:
    """Return one sentence that names the null distribution, or none if there was no test."""
    return [] if test is None else [f"Significance was tested against {test.description}."]


def list_test_caveats(test: TestRecord | None, plural_noun: str) -> list[str]:
    """Return the outcomes of additional decision rules, and a warning for an uncorrected test.

    Parameters
    ----------
    test : TestRecord or None
    plural_noun : str
        The objects that the search finds, such as "biclusters".

    Returns
    -------
    list of str
        Complete sentences. The list is empty if `test` is None.
    """
    if test is None:
        return []
    caveats = [
        f"Significant at {rule}: {'yes' if is_significant else 'no'}."
        for rule, is_significant in test.verdicts.items()
    ]
    if not test.corrected:
        caveats.append(
            "This test's p-values are not corrected for the search, so "
            f"{plural_noun} found in noise can be significant too."
        )
    return caveats
