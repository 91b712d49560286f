"""The default bicluster score, for dense and sparse matrices."""
