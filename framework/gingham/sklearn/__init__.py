"""The selectors and biclusterers of gingham as scikit-learn estimators."""

from gingham.sklearn.biclustering import GinghamBiclustering
from gingham.sklearn.selector import GinghamSelector

__all__ = ["GinghamBiclustering", "GinghamSelector"]
