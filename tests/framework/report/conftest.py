import pytest

import gingham
from support.reports import make_three_analysis_spec, run_with_special_names


@pytest.fixture(scope="session")
def standard_run(tmp_path_factory):
    return gingham.run(
        make_three_analysis_spec(), out=tmp_path_factory.mktemp("standard") / "results"
    )


@pytest.fixture(scope="session")
def special_name_run(tmp_path_factory):
    return run_with_special_names(tmp_path_factory.mktemp("special_names") / "results")
