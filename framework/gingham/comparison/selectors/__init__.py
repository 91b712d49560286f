"""Comparison of several selectors on the same cross-validation folds."""
