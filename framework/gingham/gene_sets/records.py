"""The `enrichment` entry of `result.json`."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from gingham.results.records import Record


class EnrichedSet(Record):
    """A gene set that is significantly enriched in one finding (a bicluster or a panel)."""

    finding: int = Field(description="The bicluster's index among the candidates; 0 for a panel.")
    set_name: str = Field(description="The name of the set in the GMT file.")
    description: str = Field(description="The description of the set in the GMT file.")
    overlap: int = Field(description="The number of genes in both the finding and the set.")
    finding_size: int = Field(description="The number of distinct genes in the finding.")
    set_size: int = Field(description="The number of the set's genes that are in the universe.")
    fold: float = Field(description="The fold enrichment: the overlap divided by its expectation.")
    p_value: float = Field(description="The p-value of the one-sided hypergeometric test.")
    adjusted_p_value: float = Field(description="The p-value adjusted for the number of sets.")
    members: list[str] = Field(description="The genes in the overlap.")


class Enrichment(Record):
    """The gene set enrichment of all findings of one analysis."""

    source: str = Field(description="The path of the GMT file.")
    correction: str = Field(description="The multiple-testing correction.")
    alpha: float = Field(description="The significance level for adjusted p-values.")
    axis: Literal["rows", "columns"] = Field(
        description="The input's axis that contains the genes."
    )
    annotation: str | None = Field(
        description="The annotation with the gene identifiers, or null for the axis's names."
    )
    sets: int = Field(description="The number of tested gene sets.")
    universe: int = Field(description="The number of distinct genes that were searched.")
    annotated: int = Field(description="The number of those genes that are in a tested set.")
    share_enriched: dict[str, float] = Field(
        description="By significance level, the fraction of findings with an adjusted p-value at "
        "or below that level."
    )
    hits: list[EnrichedSet] = Field(
        description="The sets that are significant at alpha, ordered by finding and by p-value."
    )
