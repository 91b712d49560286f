"""The `gene_sets` option of an analysis."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, model_validator

from gingham.analysis.analysis_type import SpecField
from gingham.inputs.settings import PATH_SHORTHAND_SCHEMA
from gingham.interfaces.method import Model


class GeneSets(Model):
    """The settings of the gene set enrichment test."""

    path: Path = Field(description="The path of a GMT file, relative to the spec.")
    correction: Literal["benjamini-hochberg", "bonferroni"] = Field(
        "benjamini-hochberg",
        description="The multiple-testing correction over the sets, applied to each bicluster or "
        "panel separately.",
    )
    alpha: float = Field(0.05, gt=0, le=1, description="The largest adjusted p-value to report.")
    min_size: int = Field(
        1, ge=1, description="Skip sets with fewer than this number of searched genes."
    )
    max_size: int | None = Field(
        None, ge=1, description="Skip sets with more than this number of searched genes."
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_path_shorthand(cls, raw_value: Any) -> Any:
        return {"path": raw_value} if isinstance(raw_value, str | Path) else raw_value


GENE_SETS_FIELD = SpecField(
    GeneSets | None,
    Field(
        None,
        description="A GMT file of gene sets, for an enrichment test of biclusters or of a panel.",
        json_schema_extra=PATH_SHORTHAND_SCHEMA,
    ),
)
