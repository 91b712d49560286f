"""The table, TSV file and summary text of a gene set enrichment."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gingham.gene_sets.records import EnrichedSet, Enrichment
from gingham.results.tsv import write_table

_CORRECTION_NAMES = {"benjamini-hochberg": "Benjamini-Hochberg", "bonferroni": "Bonferroni"}


def tabulate_hits(enrichment: Enrichment) -> dict[str, list[Any]]:
    """Return `enrichment.hits` as one column per field of `EnrichedSet`."""
    table = {
        key: [getattr(hit, key) for hit in enrichment.hits] for key in EnrichedSet.model_fields
    }
    return table | {"members": [", ".join(genes) for genes in table["members"]]}


def write_enrichment(enrichment: Enrichment | None, directory: Path, stem: str) -> None:
    """Write `stem`.enrichment.tsv to `directory`, unless `enrichment` is None."""
    if enrichment is not None:
        table = tabulate_hits(enrichment)
        write_table(
            directory / f"{stem}.enrichment.tsv", list(table), zip(*table.values(), strict=True)
        )


def describe_enrichment_test(enrichment: Enrichment) -> str:
    """Describe the test, the multiple-testing correction and the universe."""
    identifiers = f", identified by {enrichment.annotation}" if enrichment.annotation else ""
    return (
        f"Enrichment in {enrichment.sets:,} gene sets from {Path(enrichment.source).name} was "
        f"assessed with the hypergeometric test and the {_CORRECTION_NAMES[enrichment.correction]} "
        f"correction over the sets. The universe is the {enrichment.universe:,} genes that were "
        f"searched{identifiers}, of which {enrichment.annotated:,} are in a set."
    )


def describe_enriched_fractions(enrichment: Enrichment) -> Iterator[str]:
    """Yield one line with the enriched fraction at each significance level, if there are any."""
    if enrichment.share_enriched:
        fractions = (
            f"{fraction:.0%} at {level}" for level, fraction in enrichment.share_enriched.items()
        )
        yield f"Biclusters with an enriched set, by significance level: {', '.join(fractions)}."


def format_top_hits(enrichment: Enrichment | None, finding: int, max_count: int) -> list[str]:
    """Format the most significant gene sets of one finding.

    Parameters
    ----------
    enrichment : Enrichment or None
        None is treated as having no hits.
    finding : int
        The bicluster's index among the candidates, or 0 for a panel.
    max_count : int
        The maximum number of sets.

    Returns
    -------
    list of str
        The name, overlap and adjusted p-value of each set, in ascending order of p-value.
    """
    hits = [hit for hit in enrichment.hits if hit.finding == finding] if enrichment else []
    return [
        f"{_format_title(hit)} ({hit.overlap} of {hit.set_size} genes, adjusted p = "
        f"{hit.adjusted_p_value:.2g})"
        for hit in hits[:max_count]
    ]


def _format_title(hit: EnrichedSet) -> str:
    """Return the set's name, and its description unless that is a placeholder or a URL."""
    is_uninformative = hit.description.lower() in ("", "na") or hit.description.startswith("http")
    return hit.set_name if is_uninformative else f"{hit.set_name} {hit.description[:60]}"
