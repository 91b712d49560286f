"""The interface shared by preprocessing steps and selectors that derive new features."""

from abc import abstractmethod

from gingham.backends import Array, FloatArray
from gingham.interfaces.method import Method

FittedState = dict[str, Array]
"""The fitted state of a step, as named numeric NumPy arrays. It is saved with the result."""


class FeatureDeriver(Method):
    """A method that computes derived features, such as peaks or principal components.

    A subclass implements `derive_features` and `names`, and `compute_loadings` if it is linear.
    """

    @abstractmethod
    def derive_features(self, values: Array, names: list[str], learned: FittedState) -> FloatArray:
        """Compute the derived features of each sample, independently of the other samples.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, feature_count)
            The input features, on the host.
        names : list of str
            The name of each input feature.
        learned : dict of str to ndarray
            The fitted state.

        Returns
        -------
        FloatArray of shape (sample_count, derived_count)
            The derived features.
        """

    @abstractmethod
    def names(self, learned: FittedState) -> list[str]:
        """Return the names of the derived features.

        Parameters
        ----------
        learned : dict of str to ndarray
            The fitted state.

        Returns
        -------
        list of str
            One unique name per derived feature, in column order.
        """

    def compute_loadings(self, weights: Array, learned: FittedState) -> FloatArray | None:
        """Express linear combinations of derived features in the input features (optional).

        Parameters
        ----------
        weights : FloatArray of shape (derived_count, combination_count)
            The weight of each derived feature in each combination.
        learned : dict of str to ndarray
            The fitted state.

        Returns
        -------
        FloatArray of shape (feature_count, combination_count), or None
            The weight of each input feature, or None, the default, if the method is not linear.
        """
        return None
