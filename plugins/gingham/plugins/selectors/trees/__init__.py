"""Selectors based on the feature importances of the trees in `classifiers.trees`."""
