"""Find structure in a matrix, and test whether it is statistically significant."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING, Any

from gingham.version import VERSION

# The plugins, backends and schemas are further source roots of this package.
__path__ = pkgutil.extend_path(__path__, __name__)

__version__ = VERSION

if TYPE_CHECKING:
    from gingham import datasets as datasets
    from gingham.analysis.run import Run as Run
    from gingham.api.analyses import band as band
    from gingham.api.analyses import bicluster as bicluster
    from gingham.api.analyses import compare as compare
    from gingham.api.analyses import run as run
    from gingham.api.analyses import select as select
    from gingham.api.matrices import band_scores as band_scores
    from gingham.api.matrices import prepare as prepare
    from gingham.api.matrices import read as read
    from gingham.api.null_tests import null_matrices as null_matrices
    from gingham.api.null_tests import null_test as null_test
    from gingham.bands.result import BandResult as BandResult
    from gingham.biclusters.metrics import s1 as s1
    from gingham.biclusters.metrics import s2 as s2
    from gingham.biclusters.result import BiclusterResult as BiclusterResult
    from gingham.comparison.biclusterers.result import (
        BiclusterComparisonResult as BiclusterComparisonResult,
    )
    from gingham.comparison.selectors.result import ComparisonResult as ComparisonResult
    from gingham.data.bicluster import Bicluster as Bicluster
    from gingham.data.matrix import Matrix as Matrix
    from gingham.errors import GinghamError as GinghamError
    from gingham.pipeline.loading import load as load
    from gingham.registry import hookimpl as hookimpl
    from gingham.registry import installed_plugins as installed_plugins
    from gingham.registry import methods as methods
    from gingham.registry import register as register
    from gingham.registry import unregister as unregister
    from gingham.selection.result import PanelResult as PanelResult

# Names load on first use, so that `gingham --help` does not wait for NumPy.
_MODULES_BY_NAME = {
    "BandResult": "bands.result",
    "Bicluster": "data.bicluster",
    "BiclusterComparisonResult": "comparison.biclusterers.result",
    "BiclusterResult": "biclusters.result",
    "ComparisonResult": "comparison.selectors.result",
    "GinghamError": "errors",
    "Matrix": "data.matrix",
    "PanelResult": "selection.result",
    "Run": "analysis.run",
    "band": "api.analyses",
    "band_scores": "api.matrices",
    "bicluster": "api.analyses",
    "compare": "api.analyses",
    "hookimpl": "registry",
    "installed_plugins": "registry",
    "load": "pipeline.loading",
    "methods": "registry",
    "null_matrices": "api.null_tests",
    "null_test": "api.null_tests",
    "prepare": "api.matrices",
    "read": "api.matrices",
    "register": "registry",
    "run": "api.analyses",
    "s1": "biclusters.metrics",
    "s2": "biclusters.metrics",
    "select": "api.analyses",
    "unregister": "registry",
}

if not TYPE_CHECKING:
    __all__ = ["datasets", *_MODULES_BY_NAME]

    def __getattr__(name: str) -> Any:
        if name in ("datasets", "interfaces", "sklearn", "testing"):
            return import_module(f"gingham.{name}")
        if name in _MODULES_BY_NAME:
            return getattr(import_module(f"gingham.{_MODULES_BY_NAME[name]}"), name)
        raise AttributeError(f"module 'gingham' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
