"""Built-in null models."""
