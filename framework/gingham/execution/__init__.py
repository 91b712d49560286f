"""Resource limits, progress output, checkpoints and Dask clusters."""
