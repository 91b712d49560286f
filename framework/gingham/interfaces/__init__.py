"""The base classes that plugins implement, and the types of their arguments and results."""

from gingham.interfaces.backend import BackendChoice, MemorySize
from gingham.interfaces.bander import Bander
from gingham.interfaces.biclusterer import Biclusterer
from gingham.interfaces.classifier import Classifier, FittedModels
from gingham.interfaces.feature_derivation import FeatureDeriver, FittedState
from gingham.interfaces.generator import Dataset, Generator
from gingham.interfaces.method import Method
from gingham.interfaces.preparation import ExtractionStep, FeatureStep, Preparation, SampleStep
from gingham.interfaces.reader import Reader
from gingham.interfaces.search import NullModel, ReplicateFormat, Sampler, Search
from gingham.interfaces.selector import Selector
from gingham.interfaces.significance import Assessment, Finding, SignificanceTest
from gingham.tasks.context import BatchFunction, Context, Tasks, create_seeded_rng
from gingham.tasks.per_backend import PerBackend

__all__ = [
    "Assessment",
    "BackendChoice",
    "Bander",
    "BatchFunction",
    "Biclusterer",
    "Classifier",
    "Context",
    "Dataset",
    "ExtractionStep",
    "FeatureDeriver",
    "FeatureStep",
    "Finding",
    "FittedModels",
    "FittedState",
    "Generator",
    "MemorySize",
    "Method",
    "NullModel",
    "PerBackend",
    "Preparation",
    "Reader",
    "ReplicateFormat",
    "SampleStep",
    "Sampler",
    "Search",
    "Selector",
    "SignificanceTest",
    "Tasks",
    "create_seeded_rng",
]
