"""Batches of training sets: the data types that selectors and classifiers operate on."""
