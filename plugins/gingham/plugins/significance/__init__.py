"""Built-in significance tests."""
