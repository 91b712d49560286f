"""The benchmark command lists every benchmark, and each one imports and parses its options."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

REPOSITORY_ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture
def benchmark_cli(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY_ROOT)
    return import_module("benchmarks.cli")


def test_every_module_imports_and_every_benchmark_is_listed(benchmark_cli, capsys):
    runnable_benchmarks = set()
    for path in REPOSITORY_ROOT.glob("benchmarks/*/[a-z]*.py"):
        subject = path.parent.name
        if hasattr(import_module(f"benchmarks.{subject}.{path.stem}"), "run_benchmark"):
            runnable_benchmarks.add((subject, path.stem.replace("_", "-")))

    assert benchmark_cli.main([]) == 0
    listed_benchmarks = set()
    for section in capsys.readouterr().out.split("\n\n")[1:]:
        subject, *lines = section.splitlines()
        listed_benchmarks |= {(subject, line.split()[0]) for line in lines}
    assert listed_benchmarks == runnable_benchmarks
    assert {subject for subject, _ in listed_benchmarks} == set(benchmark_cli.SUBJECTS)
    for subject, name in listed_benchmarks:
        parser = benchmark_cli.create_parser(subject, name)
        parser.parse_args([])
        assert f"python -m benchmarks {subject} {name}" in parser.format_help()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["band"], "unknown subject 'band'; choose from biclusters, bands"),
        (["bands", "cases"], "bands has no benchmark 'cases'; choose from accuracy"),
    ],
)
def test_unknown_name_exits_with_the_choices(benchmark_cli, arguments, expected):
    with pytest.raises(SystemExit, match=expected):
        benchmark_cli.main(arguments)


def test_listing_needs_no_installed_packages():
    command = [sys.executable, "-E", "-S", "-m", "benchmarks", "io"]
    assert "read-speed" in subprocess.check_output(command, cwd=REPOSITORY_ROOT, text=True)
