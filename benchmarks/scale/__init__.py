"""Large jobs: Dask clusters, resuming and sparse matrices."""
