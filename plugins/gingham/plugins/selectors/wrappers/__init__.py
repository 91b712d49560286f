"""Wrapper methods: searches over feature subsets, and the fitness functions that they maximize."""
