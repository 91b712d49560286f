"""Task execution on a Dask cluster. This package is imported only by runs with a scheduler."""
