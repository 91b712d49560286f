"""The Python functions that the `gingham` namespace exports."""
