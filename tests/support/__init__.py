"""Shared test code: stub methods, reference implementations and access to external data."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def get_shared_path(relative_path):
    """Return the path of a public data or reference file in `../shared`, or skip the test."""
    path = ROOT.parent / "shared" / relative_path
    if not path.exists():
        pytest.skip(f"../shared/{relative_path} does not exist")
    return path


def to_index_lists(biclusters):
    """Return the row and column indices of each bicluster as lists, for comparison with `==`."""
    return [(bicluster.rows.tolist(), bicluster.columns.tolist()) for bicluster in biclusters]
