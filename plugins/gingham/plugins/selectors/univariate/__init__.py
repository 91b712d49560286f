"""Univariate filters: selectors that score each feature independently of the rest."""
