"""Small synthetic sets of mass spectra, and helpers for their tests."""

from functools import cache

import numpy as np

import gingham
from gingham.interfaces import Preparation
from gingham.registry import resolve_method

PROFILE_STEPS = ["sqrt", "smooth", "subtract-baseline", "normalize"]


def create_step(name, **parameters):
    return resolve_method(Preparation, name, **parameters)


@cache
def make_raw_spectra(class_size=15, **parameters):
    defaults = {"samples": [class_size, class_size], "points": 3000, "peaks": 20}
    return gingham.datasets.planted_spectra(**defaults | parameters)


def parse_mz(names):
    return np.array([float(name.removeprefix("mz")) for name in names])


def compute_nearest_distances(mz, candidate_mz):
    """Return the relative distance from each `mz` to the nearest `candidate_mz`."""
    return abs(candidate_mz[:, None] / mz - 1).min(axis=0)


def list_default_steps(matrix, search_kind="selector"):
    entries = gingham.methods("preparation")
    return [entry.name for entry in entries if entry.cls.called_for(matrix, search_kind)]
