"""Fixtures that all tests can use."""

import gc
import os
import shutil
import subprocess
import sys

import matplotlib
import pytest

import gingham
from gingham.backends import DeviceError
from gingham.backends.cupy import CupyBackend
from gingham.backends.numpy import NumpyBackend
from gingham.registry import get_catalog
from gingham.testing._cupy_mock.array import mock_cupy
from support import ROOT

matplotlib.use("Agg")
# Compilation and plotting allocate millions of objects, and each garbage collection traverses all
# imported modules.
gc.set_threshold(100_000, 20, 100)


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _isolate_catalog(monkeypatch):
    """Discard the plugins that a test registers when the test ends."""
    for name in ("entries", "plugins"):
        monkeypatch.setattr(get_catalog(), name, list(getattr(get_catalog(), name)))


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(name="mock_cupy")
def install_mock_cupy():
    """Make `import cupy` return the strict mock."""
    if shutil.which("g++") is None:
        pytest.skip("g++ is needed to run the CUDA kernels on the host")
    with mock_cupy() as cupy:
        yield cupy


def open_backend(request):
    """Open the backend named by `request.param`, or skip the test if it is unavailable."""
    if request.param == "numpy":
        return NumpyBackend()
    if request.param == "mock_cupy":
        return CupyBackend(request.getfixturevalue("mock_cupy"))
    try:
        return CupyBackend.from_current_device(0)
    except DeviceError as error:
        pytest.skip(str(error).partition(";")[0].partition(" (")[0])


DEVICES = ["mock_cupy", pytest.param("gpu", marks=pytest.mark.gpu)]
backend = pytest.fixture(open_backend, params=["numpy", *DEVICES], name="backend")
device = pytest.fixture(open_backend, params=DEVICES, name="device")


@pytest.fixture(scope="session")
def planted():
    return gingham.datasets.planted_biclusters(
        rows=300, columns=60, blocks=2, block_rows=(20, 30), block_columns=(6, 8), shifts=(3, -3)
    )


@pytest.fixture
def python():
    """A function that runs Python on the source tree in a subprocess, without an installation."""

    def run_python(*arguments, path=(), **variables):
        roots = [ROOT / root for root in ("framework", "plugins", "backends", "schemas")]
        variables["PYTHONPATH"] = os.pathsep.join(map(str, [*roots, *path]))
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )

    return run_python


@pytest.fixture
def cli(monkeypatch, capsys):
    """A function that runs a command in-process and returns its exit code, stdout and stderr."""
    from gingham.cli.app import main

    def run_command(*arguments):
        # gc.freeze suits only a process that is about to exit.
        monkeypatch.setattr(gc, "freeze", lambda: None)
        monkeypatch.setattr(sys, "argv", ["gingham", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, *capsys.readouterr()

    return run_command


@pytest.fixture
def table(planted, tmp_path):
    """The path of a TSV file that contains the planted matrix."""
    import pandas as pd

    matrix = planted.matrix
    frame = pd.DataFrame(matrix.values, matrix.row_names, matrix.column_names)
    frame.to_csv(tmp_path / "data.tsv", sep="\t", index_label="gene")
    return tmp_path / "data.tsv"
