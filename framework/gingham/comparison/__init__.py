"""Comparison of several selectors on the same folds, or several biclusterers on one matrix."""
