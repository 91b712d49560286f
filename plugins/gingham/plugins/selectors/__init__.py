"""Built-in feature selectors."""
