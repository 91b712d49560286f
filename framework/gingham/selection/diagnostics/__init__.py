"""Checks for label leakage and duplicate samples."""
