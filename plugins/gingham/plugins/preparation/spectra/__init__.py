"""Preprocessing of raw mass spectra into a peak table.

Each row is a spectrum, and each column is named by its m/z. A *site* is the consensus m/z of a peak
across spectra, and becomes one column of the peak table.
"""
