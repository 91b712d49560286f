"""The partitioning of tasks into batches."""

import pytest

from gingham.backends import Backend
from gingham.backends.numpy import NumpyBackend


@pytest.mark.parametrize("ramp_up", [False, True])
def test_batches_cover_all_tasks_in_order(backend: Backend, ramp_up):
    batches = list(backend.map_batches(list, 101, 5 << 20, ramp_up=ramp_up))
    assert [index for batch in batches for index in batch] == list(range(101))


def test_early_stopping_cancels_remaining_batches():
    started = []
    results = NumpyBackend(threads=2).map_batches(started.extend, 1000, 1, ramp_up=True)
    next(results)
    results.close()
    assert 1 <= len(started) <= 6
