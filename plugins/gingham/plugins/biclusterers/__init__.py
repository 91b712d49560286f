"""Built-in biclusterers."""
