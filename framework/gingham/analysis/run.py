"""A finished run: the result of each analysis, with their provenance."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gingham.analysis.analysis_type import AnalysisType
from gingham.analysis.result import AnalysisResult, Origin, render_results
from gingham.analysis.storage import save_results
from gingham.results.records import Provenance

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Run(Mapping[str, Any]):
    """The results of a spec, as a mapping from analysis name to result.

    `gingham.run` and `gingham.load` return one.

    Attributes
    ----------
    provenance : Provenance
        The versions, backend, seed and input hashes of the run.
    spec : dict
        The run spec, with all defaults resolved.
    directory : Path or None
        The directory that the run was last saved to or loaded from.
    backup_directory : Path or None
        The new name of the result that `directory` contained before the last `save`.
    """

    def __init__(
        self,
        results: dict[str, AnalysisResult],
        analysis_types: Mapping[str, AnalysisType],
        provenance: Provenance,
        spec: dict[str, Any],
        *,
        from_call: bool,
    ) -> None:
        self.provenance, self.spec = provenance, spec
        self._results, self.is_from_call = results, from_call
        self.directory: Path | None = None
        self.backup_directory: Path | None = None
        for name, result in results.items():
            create_section = analysis_types[name].create_section
            result.attach_origin(Origin(name, provenance, spec, create_section))

    def __getitem__(self, name: str) -> Any:
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __repr__(self) -> str:
        return f"<Run of {', '.join(map(repr, self))}>"

    def _repr_html_(self) -> str:
        return render_results(self._results)

    def to_frame(self) -> pd.DataFrame:
        """Return the main tables of all results, concatenated under the index level `analysis`."""
        import pandas as pd

        frames = {name: result.to_frame() for name, result in self._results.items()}
        return pd.concat(frames, names=["analysis"])

    def plot(self) -> dict[str, Figure]:
        """Draw a matplotlib figure for each analysis, by name."""
        return {name: result.plot() for name, result in self._results.items()}

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the result directory, which `gingham.load` opens.

        Parameters
        ----------
        folder : path-like
            The output directory. An earlier result there is renamed, never deleted.

        Returns
        -------
        Path
            The absolute path of the directory.
        """
        self.directory, self.backup_directory = save_results(
            self._results, self.provenance, self.spec, folder, from_call=self.is_from_call
        )
        return self.directory
