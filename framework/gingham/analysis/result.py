"""The base class of the result of one analysis."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gingham.analysis.storage import save_results
from gingham.report.model import NOTEBOOK_LIMITS, ReportLimits, Section
from gingham.results.records import AnalysisRecord, InputRecord, Provenance

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Origin(NamedTuple):
    """The run that a result belongs to."""

    name: str
    """The analysis's name in `spec`."""
    provenance: Provenance
    spec: dict[str, Any]
    """The run spec, with all defaults resolved."""
    create_section: Callable[[Any, ReportLimits], Section]
    """The report writer of the result's analysis type."""


class AnalysisResult(ABC):
    """The interface that the results of all analysis types share."""

    _origin: Origin

    @property
    def provenance(self) -> Provenance:
        """The versions, backend, seed and input hashes of the run."""
        return self._origin.provenance

    @property
    def input_record(self) -> InputRecord:
        """The description of this analysis's input."""
        return self.provenance.inputs[self._origin.name]

    @property
    def settings(self) -> dict[str, Any]:
        """This analysis's section of the spec, with all defaults resolved."""
        return dict(self._origin.spec["analyses"][self._origin.name])

    def attach_origin(self, origin: Origin) -> None:
        """Record the run that this result belongs to."""
        self._origin = origin

    def create_section(self, limits: ReportLimits) -> Section:
        """Return this result's section of the report, truncated to the size `limits`."""
        return self._origin.create_section(self, limits)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write this analysis alone as a result directory, which `gingham.load` opens.

        Parameters
        ----------
        folder : path-like
            The output directory. An earlier result there is renamed, never deleted.

        Returns
        -------
        Path
            The absolute path of the directory.
        """
        name = self._origin.name
        provenance = self.provenance.model_copy(update={"inputs": {name: self.input_record}})
        spec = {**self._origin.spec, "analyses": {name: self.settings}}
        return save_results({name: self}, provenance, spec, folder, from_call=True).directory

    def _repr_html_(self) -> str:
        return render_results({self._origin.name: self})

    @abstractmethod
    def summary(self) -> str:
        """Return the findings as a few lines of text."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """Return the main table of the result."""

    @abstractmethod
    def plot(self) -> Figure:
        """Draw the result as a matplotlib figure."""

    @abstractmethod
    def write(self, directory: Path, stem: str) -> AnalysisRecord:
        """Write the result's files, and return its entry for `result.json`.

        Parameters
        ----------
        directory : Path
            The result directory.
        stem : str
            The prefix of every file name.

        Returns
        -------
        AnalysisRecord
        """

    @classmethod
    @abstractmethod
    def read(cls, directory: Path, stem: str, record: Any) -> Self:
        """Restore a result from the files that `write` wrote and the `record` that it returned."""


def render_results(results: Mapping[str, AnalysisResult]) -> str:
    """Return the HTML that a notebook displays for `results`, by analysis name."""
    from gingham.report.rendering import render_notebook  # Imports Jinja2.

    return render_notebook(
        {name: result.create_section(NOTEBOOK_LIMITS) for name, result in results.items()}
    )
