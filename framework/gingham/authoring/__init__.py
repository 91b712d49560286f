"""Tools for plugin authors: the package generator and the reference page generators."""
