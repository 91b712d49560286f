"""Built-in preprocessing steps."""
