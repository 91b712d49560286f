"""Selectors that fit a linear model with a sparsity-inducing penalty or prior."""
