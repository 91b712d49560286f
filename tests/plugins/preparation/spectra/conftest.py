"""Fixtures of the spectra tests."""

import pytest

import gingham
from support import get_shared_path
from support.spectra import PROFILE_STEPS, make_raw_spectra


@pytest.fixture(scope="module")
def preprocessed_spectra():
    return gingham.prepare(make_raw_spectra().matrix, PROFILE_STEPS)


@pytest.fixture(scope="module")
def fiedler_spectra():
    return gingham.read(get_shared_path("data/select/fiedler_raw_spectra.csv.gz")).transpose()
