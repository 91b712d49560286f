"""The list of analysis types, and the spec and result models that are derived from it."""

import operator
from functools import cache, reduce
from typing import Annotated, Any

from pydantic import Field, create_model

from gingham.analysis.analysis_type import AnalysisType
from gingham.bands.analysis import BAND
from gingham.biclusters.analysis import BICLUSTER
from gingham.comparison.biclusterers.analysis import COMPARE_BICLUSTERERS
from gingham.comparison.selectors.analysis import COMPARE_SELECTORS
from gingham.results.records import ResultFile
from gingham.selection.analysis import SELECT
from gingham.specs.models import RunSpec, create_spec_model

ANALYSIS_TYPES = [BICLUSTER, BAND, SELECT, COMPARE_SELECTORS, COMPARE_BICLUSTERERS]
"""A new kind of search is registered by adding its `AnalysisType` to this list."""

_create_spec_model = cache(create_spec_model)


def get_analysis_type(kind: str) -> AnalysisType:
    """Return the type whose entries in `result.json` have this `kind`."""
    return next(candidate for candidate in ANALYSIS_TYPES if candidate.kind == kind)


def get_spec_model() -> type[RunSpec]:
    """Return the model of a run spec, with the keys of all analysis types."""
    return _create_spec_model(tuple(ANALYSIS_TYPES))


def get_result_model() -> type[ResultFile]:
    """Return the model of `result.json`, with the records of all analysis types."""
    return _create_result_model(tuple(ANALYSIS_TYPES))


@cache
def _create_result_model(analysis_types: tuple[AnalysisType, ...]) -> type[ResultFile]:
    records: list[Any] = [analysis_type.record for analysis_type in analysis_types]
    record: Any = Annotated[reduce(operator.or_, records), Field(discriminator="kind")]
    return create_model(
        "ResultFile", __base__=ResultFile, __doc__=ResultFile.__doc__, analyses=dict[str, record]
    )
