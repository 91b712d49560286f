"""The gene set enrichment content of a report section."""

from gingham.gene_sets import tables as gene_set_tables
from gingham.gene_sets.records import Enrichment
from gingham.report.model import ReportLimits, Section, Table
from gingham.report.tables import create_table
from gingham.results.formatting import format_count, shorten_name

_MAX_LISTED_HITS = 3
# The header of each field of `EnrichedSet` that the report shows.
_COLUMN_HEADERS = {
    "finding": "bicluster",
    "set_name": "set",
    "description": "description",
    "overlap": "overlap",
    "set_size": "set size",
    "fold": "fold",
    "adjusted_p_value": "adjusted p",
}


def add_enrichment(section: Section, enrichment: Enrichment, limits: ReportLimits) -> None:
    """Add the enriched gene sets to the cards, text and tables of `section`.

    Parameters
    ----------
    section : Section
        The section of a biclustering or a panel. It is modified in place.
    enrichment : Enrichment
    limits : ReportLimits
        The size limits of each table.
    """
    for card in section.cards:
        card.gene_sets.extend(_list_top_hits(enrichment, card.number) or ["none"])
    section.paragraphs.append(_describe_enrichment(enrichment, section.bicluster_count))
    section.method_sentences.append(gene_set_tables.describe_enrichment_test(enrichment))
    if enrichment.hits:
        fraction_tables = [_create_fractions_table(enrichment, limits)] if section.cards else []
        section.tables[1:1] = [_create_hits_table(enrichment, section, limits), *fraction_tables]


def _describe_enrichment(enrichment: Enrichment, bicluster_count: int) -> str:
    """Return the paragraph on the outcome. `bicluster_count` is 0 for a panel."""
    introduction = (
        f"The genes were tested for enrichment in {format_count(enrichment.sets, 'gene set')}. A "
        "set is enriched if its overlap with the genes is larger than expected by chance "
        f"(adjusted p ≤ {enrichment.alpha:g})."
    )
    if not enrichment.hits:
        return f"{introduction} No set is enriched."
    if not bicluster_count:
        return f"{introduction} Most enriched sets: {'; '.join(_list_top_hits(enrichment, 0))}."
    enriched_count = len({hit.finding for hit in enrichment.hits})
    return (
        f"{introduction} Biclusters with an enriched set: {enriched_count:,} of "
        f"{bicluster_count:,}."
    )


def _list_top_hits(enrichment: Enrichment, finding: int) -> list[str]:
    return list(
        map(shorten_name, gene_set_tables.format_top_hits(enrichment, finding, _MAX_LISTED_HITS))
    )


def _create_hits_table(enrichment: Enrichment, section: Section, limits: ReportLimits) -> Table:
    all_columns = gene_set_tables.tabulate_hits(enrichment)
    columns = {header: all_columns[key] for key, header in _COLUMN_HEADERS.items()}
    if not section.cards:
        del columns["bicluster"]
    caption = (
        "Fold is the overlap divided by the overlap expected by chance. The TSV file lists the "
        "overlapping genes."
    )
    hits_table = create_table("Enriched gene sets", caption, columns, "enrichment.tsv", limits)
    return hits_table._replace(linked_values=[str(card.number) for card in section.cards])


def _create_fractions_table(enrichment: Enrichment, limits: ReportLimits) -> Table:
    fractions = enrichment.share_enriched
    columns: dict[str, list[float]] = {
        "significance level": list(map(float, fractions)),
        "% of biclusters": [round(100 * fraction) for fraction in fractions.values()],
    }
    return create_table("Percentage of biclusters with an enriched set", "", columns, "", limits)
