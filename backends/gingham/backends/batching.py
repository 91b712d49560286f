"""Partitioning of a range of tasks into batches."""

from collections.abc import Iterator


def split_into_batches(
    task_count: int, max_size: int, growth_factor: float | None = None
) -> Iterator[range]:
    """Split `range(task_count)` into consecutive batches.

    Parameters
    ----------
    task_count : int
        Number of tasks.
    max_size : int
        Maximum number of tasks in a batch. A batch has at least one task.
    growth_factor : float, optional
        Also limits a batch to this multiple of the number of preceding tasks, so that early
        stopping discards little work.

    Yields
    ------
    range
        The task indices of one batch.
    """
    start = 0
    while start < task_count:
        batch_size = max(
            1, max_size if growth_factor is None else min(max_size, int(start * growth_factor))
        )
        yield range(start, min(task_count, start + batch_size))
        start += batch_size
