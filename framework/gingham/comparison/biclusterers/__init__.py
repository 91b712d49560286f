"""Comparison of several biclusterers on the same matrix."""
