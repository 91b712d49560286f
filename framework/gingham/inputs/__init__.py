"""The `input` section of a spec, and loading it as a matrix with sample metadata."""
