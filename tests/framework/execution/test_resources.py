import json
import re
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info

import gingham
from gingham import GinghamError
from gingham.backends import resources
from gingham.backends.cupy import CupyBackend
from gingham.backends.numpy import NumpyBackend
from support import runs


@pytest.fixture
def write_cgroups(monkeypatch, tmp_path):
    """A function that writes mock Linux cgroup files."""

    def write_files(membership, files):
        for name, text in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")

    monkeypatch.setattr(resources, "_CGROUP_FILE", tmp_path / "membership")
    monkeypatch.setattr(resources, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: range(64), raising=False)
    resources._read_cgroup_limits.cache_clear()
    yield write_files
    resources._read_cgroup_limits.cache_clear()


def test_tightest_limit_of_nested_cgroups_applies(write_cgroups):
    limits = {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}
    write_cgroups(
        "0::/job/step", limits | {"job/memory.max": "max", "job/step/memory.max": "5000000"}
    )
    assert (resources.count_usable_cpus(), resources.get_memory_limit()) == (3, 5_000_000)


@pytest.mark.parametrize(("quota", "expected_cpu_count"), [("-1", 64), ("100000", 1)])
def test_cgroup_v1_limits_are_read(write_cgroups, quota, expected_cpu_count):
    files = {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": "100000"}
    write_cgroups(
        "4:memory:/a\n2:cpu,cpuacct:/a", files | {"memory/a/memory.limit_in_bytes": "7000"}
    )
    assert (resources.count_usable_cpus(), resources.get_memory_limit()) == (
        expected_cpu_count,
        7000,
    )
    assert NumpyBackend().thread_count <= expected_cpu_count


def test_library_thread_pools_are_single_threaded_inside_a_batch():
    import sklearn.cluster  # noqa: F401

    backend = NumpyBackend(threads=2)
    with backend.apply_settings():
        batch_pools = list(backend.map_batches(lambda batch: threadpool_info(), 2, 1))
    assert {pool["num_threads"] for pools in batch_pools for pool in pools} == {1}


@pytest.mark.parametrize("bytes_per_task", [100, 30_000, 300_000, 900_000])
def test_concurrent_batches_fit_the_memory_budget(bytes_per_task):
    backend = NumpyBackend(threads=8, memory=1_000_000)
    results = list(
        backend.map_batches(lambda batch: (threading.get_ident(), len(batch)), 5000, bytes_per_task)
    )
    threads, sizes = zip(*results, strict=True)
    assert sum(sizes) == 5000
    assert len(set(threads)) * max(sizes) * bytes_per_task <= 1_000_000


def test_device_budget_limits_the_batch_size_and_rejects_a_large_job(mock_cupy, planted):
    assert max(CupyBackend(mock_cupy, memory=80_000).map_batches(len, 999, 1000)) == 10
    with pytest.raises(GinghamError, match="free within the budget"):
        gingham.bicluster(planted.matrix, backend={"method": "cupy", "device_memory": "1MB"})


def test_oversized_job_is_rejected_before_allocation():
    diagonal = sparse.eye_array(20_000, 5000)
    tracemalloc.start()
    with pytest.raises(GinghamError, match=r"needs about [\d,]+ MB .* budget is 2,000 MB; raise"):
        gingham.bicluster(
            diagonal + sparse.eye_array(20_000, 5000, k=-9000), "las", backend={"memory": "2GB"}
        )
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 50e6


def test_memory_estimate_in_the_error_suffices_and_does_not_change_the_result(cli, table):
    options = "bicluster", table, "--set", "starts=4", "--replicates", 19, "--no-report"
    exit_code, _, stderr = cli(*options, "--memory", "10MB")
    required_megabytes = int(re.search(r"needs about (\d+) MB", stderr)[1]) + 1
    assert (
        exit_code,
        cli(*options, "--memory", f"{required_megabytes}MB", "--out", "tight")[0],
    ) == (1, 0)
    cli(*options, "--threads", 1)
    assert runs.read_output("tight")["analyses"] == runs.read_output("results")["analyses"]


def test_job_that_exceeds_the_machine_memory_is_rejected(monkeypatch):
    monkeypatch.setattr("gingham.execution.resources.get_memory_limit", lambda: 10**8)
    with pytest.raises(GinghamError, match="this machine provides 90 MB; use a larger machine"):
        gingham.band(np.eye(5))


@pytest.mark.parametrize("size", ["50%", "8", "lots", "-1GB"])
def test_memory_size_requires_a_unit(cli, table, size):
    assert (
        "not a memory size; pass a number with a unit" in cli("band", table, f"--memory={size}")[2]
    )


def test_memory_option_overrides_the_spec(cli):
    Path("spec.json").write_text(json.dumps(runs.create_spec("band")))
    assert "It needs about" in cli("check", "spec.json")[1]
    for command in ("check", "run"):
        assert "the budget is 10 MB" in cli(command, "spec.json", "--memory", "10MB")[2]
