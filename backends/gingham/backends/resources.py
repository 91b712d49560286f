"""The CPU and memory limits of this process, including those of a container or batch job."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

_CGROUP_FILE, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def count_usable_cpus() -> int:
    """Return the number of CPUs that the affinity mask and the cgroup quotas allow."""
    affinity_count = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    )
    quotas = (
        *_read_cgroup_limits("", "cpu.max"),
        *_read_cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    )
    return min([affinity_count or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def get_memory_limit() -> int:
    """Return the smaller of the installed memory and the cgroup memory limits, in bytes."""
    limits = (
        *_read_cgroup_limits("", "memory.max"),
        *_read_cgroup_limits("memory", "memory.limit_in_bytes"),
    )
    return min([_get_installed_memory(), *(limit for (limit,) in limits)])


@cache
def _get_installed_memory() -> int:
    return psutil.virtual_memory().total


@cache
def _read_cgroup_limits(controller: str, *file_names: str) -> list[list[int]]:
    """Return the integers in `file_names` for each cgroup that sets a limit.

    cgroup v1 has one hierarchy per `controller`. cgroup v2 has a single one, whose name is "".
    """
    limits = []
    for directory in _iterate_cgroup_directories(controller):
        # A missing file, "max" and -1 all mean that there is no limit.
        with suppress(OSError, ValueError):
            numbers = [
                int(token)
                for name in file_names
                for token in (directory / name).read_text().split()
            ]
            limits += [numbers] * (min(numbers) > 0)
    return limits


def _iterate_cgroup_directories(controller: str) -> Iterator[Path]:
    """Yield the directories of this process's cgroup and of its ancestors."""
    for line in _CGROUP_FILE.read_text().splitlines() if _CGROUP_FILE.exists() else ():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            cgroup = PurePosixPath(path.lstrip("/"))
            yield from (
                _CGROUP_ROOT / controller / ancestor for ancestor in (cgroup, *cgroup.parents)
            )
