"""Meta-selectors, which combine the results of other selectors."""
