"""Markdown tables, printed one row at a time as results arrive."""


def print_row(*values):
    """Print one table row."""
    print("|", " | ".join(map(str, values)), "|", flush=True)


def print_header(*column_names):
    """Print a blank line and the header of a table."""
    print()
    print_row(*column_names)
    print("|---" * len(column_names) + "|", flush=True)


def print_timing_header(first_column="job"):
    """Print the header for `print_timing`."""
    print_header(first_column, "gingham", "peer", "peer's time", "speedup", "peak memory")


def print_timing(job_name, seconds, peer_name="", peer_seconds=None, peak_megabytes=None):
    """Print the time of one job.

    Parameters
    ----------
    job_name : str
    seconds : float
        gingham's time.
    peer_name : str, optional
    peer_seconds : float, optional
        The peer's time. None marks a named peer as skipped.
    peak_megabytes : float, optional
        gingham's peak resident memory.
    """
    if peer_seconds is None:
        comparison = "skipped" if peer_name else "", ""
    else:
        comparison = f"{peer_seconds:.4g} s", f"{peer_seconds / seconds:.2f}x"
    memory = "" if peak_megabytes is None else f"{peak_megabytes:,.0f} MB"
    print_row(job_name, f"{seconds:.4g} s", peer_name, *comparison, memory)


def print_command_timing(job_name, usage, peer_name="", peer_seconds=None):
    """Print the `CommandUsage` of one job, as `print_timing` does."""
    print_timing(job_name, usage.seconds, peer_name, peer_seconds, usage.peak_megabytes)
