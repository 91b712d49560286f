import gc
import json
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

import gingham
from gingham import Bicluster, GinghamError
from gingham.backends.numpy import NumpyBackend
from gingham.errors import PluginError
from gingham.execution.resources import MemoryEstimate, ResourceRequest
from gingham.interfaces import BackendChoice, Biclusterer, Context, Tasks
from gingham.registry import get_catalog, resolve_method
from gingham.registry.catalog import MethodInfo
from support import runs

distributed = pytest.importorskip("distributed")
from gingham.execution.dask import executor  # noqa: E402

FULL_TEST = {"replicates": 19, "stop_early": False}
LOOPBACK_OPTIONS = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": 100,
}


@pytest.fixture(scope="module")
def module_client(tmp_path_factory):
    """A client of two worker processes, whose working directory outlives each test's."""
    original_directory = Path.cwd()
    os.chdir(tmp_path_factory.mktemp("cluster"))
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK_OPTIONS) as cluster:
        os.chdir(original_directory)
        with distributed.Client(cluster, set_as_default=False) as client:
            yield client


@pytest.fixture
def client(module_client):
    """The module's client, once the workers that earlier tests killed or paused are running."""
    wait_until(lambda: count_running_workers(module_client) == 2)
    return module_client


def wait_until(predicate, timeout=120):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def count_running_workers(client):
    return len(executor.WorkerPool(client).get_thread_counts())


@contextmanager
def pause_workers(client, addresses):
    def set_pause_fraction(dask_worker, fraction):
        dask_worker.memory_manager.memory_pause_fraction = fraction

    running_count = count_running_workers(client) - len(addresses)
    client.run(set_pause_fraction, fraction=1e-9, workers=addresses)
    try:
        wait_until(lambda: count_running_workers(client) == running_count)
        yield
    finally:
        client.run(set_pause_fraction, fraction=0.8, workers=addresses)


def create_corner_biclusterer(worker_callback):
    """Return a biclusterer whose class is pickled by value, as one from a notebook is."""
    client_pid = os.getpid()

    class Corner(Biclusterer):
        name, summary = "corner", "The first rows and columns."

        def find(self, matrix, context):
            if os.getpid() != client_pid:
                worker_callback()
            return [Bicluster(range(9), range(4))]

    return Corner()


@contextmanager
def open_executor(client, resident_bytes=0):
    request = ResourceRequest(
        resolve_method(BackendChoice, "numpy"), 1, 1, MemoryEstimate(resident_bytes), None
    )
    with executor.open_worker_pool(client) as pool:
        dask_executor = executor.DaskExecutor(pool, [], request)
        dask_executor.check_workers()
        yield dask_executor


def run_sleep_tasks(dask_executor, task_count, task_seconds=0.05, log_message=print):
    """Return a generator of batches, whose results are the addresses of their workers."""

    def run_batch(batch):
        time.sleep(task_seconds * len(batch))
        return distributed.get_worker().address

    tasks = Tasks("", lambda context: run_batch, task_count, 1, concurrent=False)
    return dask_executor(tasks, 0, Context(NumpyBackend(), log_message=log_message))


def list_indices(batches):
    return [index for batch, _ in batches for index in batch]


def test_results_of_each_analysis_type_equal_those_of_one_process(client, cli):
    gingham.run(runs.create_spec(), out="local")
    Path("spec.json").write_text(json.dumps(runs.create_spec()))
    exit_code, stdout, _ = cli("run", "spec.json", "--scheduler", client.scheduler.address)
    assert (exit_code, "with 2 workers" in stdout) == (0, True)
    assert runs.read_output("results") == runs.read_output("local")


def test_matrix_is_sent_once_per_worker_and_freed_after_the_run(client, planted, monkeypatch):
    transfer_counts, scatter = Counter(), client.scatter

    def count_scatter_calls(buffers, workers, **options):
        matrix_bytes = planted.matrix.values.nbytes
        transfer_counts[workers[0]] += sum(buffer.nbytes >= matrix_bytes for buffer in buffers)
        return scatter(buffers, workers, **options)

    monkeypatch.setattr(client, "scatter", count_scatter_calls)
    gingham.bicluster(planted.matrix, starts=4, test=FULL_TEST, scheduler=client)
    assert list(transfer_counts.values()) == [1, 1]
    assert client.status == "running"
    wait_until(lambda: not any(client.has_what().values()))


def test_results_are_freed_without_a_garbage_collection(client):
    gc.disable()
    try:
        with open_executor(client) as dask_executor:
            list(run_sleep_tasks(dask_executor, 2, 2 * executor._POLL_INTERVAL_SECONDS))
        wait_until(lambda: not any(client.has_what().values()), timeout=30)
    finally:
        gc.enable()


def test_workers_receive_similar_numbers_of_tasks(client):
    task_counts = Counter()
    with open_executor(client) as dask_executor:
        for batch, address in run_sleep_tasks(dask_executor, 100):
            task_counts[address] += len(batch)
    assert len(task_counts) == 2
    assert min(task_counts.values()) >= 30


def test_worker_that_cannot_receive_data_does_not_stall_the_run(client, monkeypatch):
    scatter = client.scatter
    failing_address = next(iter(executor.WorkerPool(client).get_thread_counts()))

    def scatter_with_failure(buffers, workers, **options):
        if workers == [failing_address]:
            raise OSError
        return scatter(buffers, workers, **options)

    monkeypatch.setattr(client, "scatter", scatter_with_failure)
    with open_executor(client) as dask_executor:
        assert list_indices(run_sleep_tasks(dask_executor, 4)) == list(range(4))


def test_paused_worker_receives_no_batch(client, planted):
    with pause_workers(client, [next(iter(client.nthreads()))]):
        method = create_corner_biclusterer(int)
        result = gingham.bicluster(planted.matrix, method, test=FULL_TEST, scheduler=client)
    assert result.provenance.workers == 1


def test_batch_that_is_queued_on_a_paused_worker_is_resubmitted(client):
    paused_address, running_address = client.nthreads()
    with open_executor(client) as dask_executor:
        # Occupy the worker's only thread, so that its first batch stays queued.
        event = distributed.Event("unblock", client)
        blocking_future = client.submit(
            lambda: distributed.Event("unblock").wait(), workers=[paused_address], pure=False
        )
        wait_until(lambda: client.processing()[paused_address])
        submit_batch = dask_executor._pool.submit_batch
        with ExitStack() as stack:
            stack.callback(event.set)

            def submit_and_pause_worker(address, payload, batch):
                future = submit_batch(address, payload, batch)
                if address == paused_address:
                    stack.enter_context(pause_workers(client, [address]))
                return future

            dask_executor._pool.submit_batch = submit_and_pause_worker
            batches = list(run_sleep_tasks(dask_executor, 10))
        blocking_future.result()
    assert list_indices(batches) == list(range(10))
    assert {address for _, address in batches} == {running_address}


def test_run_waits_with_a_message_while_all_workers_are_paused(client):
    messages = []
    with open_executor(client) as dask_executor, ExitStack() as stack:
        stack.enter_context(pause_workers(client, list(client.nthreads())))
        time.sleep(executor._POLL_INTERVAL_SECONDS)

        def log_and_resume_workers(message):
            messages.append(message)
            stack.close()

        batches = list(run_sleep_tasks(dask_executor, 4, log_message=log_and_resume_workers))
    assert list_indices(batches) == list(range(4))
    assert messages == ["No worker is connected, or all are paused for lack of memory; waiting."]


def test_plugin_error_on_a_worker_names_the_plugin(client, planted):
    method = create_corner_biclusterer(lambda: 1 / 0)
    with pytest.raises(PluginError, match=r"biclusterer corner failed in find.*ZeroDivisionError"):
        gingham.bicluster(planted.matrix, method, scheduler=client)


def test_worker_without_a_plugin_is_rejected_before_the_search(client, planted, monkeypatch):
    Path("client_only.py").write_text(
        "from gingham.interfaces import Biclusterer\n"
        "class Local(Biclusterer):\n"
        "    name, summary = 'local', 'It must not run.'\n"
        "    def find(self, matrix, context): raise AssertionError\n"
    )
    monkeypatch.syspath_prepend(".")
    monkeypatch.delitem(sys.modules, "client_only", raising=False)
    from client_only import Local

    with pytest.raises(GinghamError, match=r"worker tcp://.* lacks code .*'client_only'.* install"):
        gingham.bicluster(planted.matrix, Local(), scheduler=client)
    get_catalog().entries.append(
        MethodInfo(Local.name, Local.kind, Local.summary, "gingham-local 2.0", Local)
    )
    with pytest.raises(GinghamError, match=r"worker tcp://.* lacks gingham-local 2\.0; install"):
        gingham.bicluster(planted.matrix, "local", scheduler=client)


def test_worker_with_too_little_memory_is_rejected_before_the_search(client):
    message = r"worker tcp://.* its memory limit is .*; raise it to at least 12,500\.4 GB"
    with pytest.raises(GinghamError, match=message), open_executor(client, resident_bytes=10**13):
        pass


def test_killed_worker_does_not_change_the_result(client, planted, tmp_path):
    def exit_process_once():
        try:
            (tmp_path / "killed").touch(exist_ok=False)
        except FileExistsError:
            return
        os._exit(1)

    method = create_corner_biclusterer(exit_process_once)
    cluster_result, local_result = (
        gingham.bicluster(planted.matrix, method, test=FULL_TEST, scheduler=scheduler)
        for scheduler in (client, None)
    )
    assert (tmp_path / "killed").exists()
    assert cluster_result.test.null_scores == local_result.test.null_scores


def test_batch_that_kills_every_worker_raises_one_error(client):
    tasks = Tasks("", lambda context: lambda batch: os._exit(1), 1, 1)
    with (
        open_executor(client) as dask_executor,
        pytest.raises(GinghamError, match="3 workers died on the same batch of tasks"),
    ):
        list(dask_executor(tasks, 0, Context(NumpyBackend())))


def test_worker_that_joins_late_is_used():
    options = LOOPBACK_OPTIONS | {"processes": False, "protocol": "tcp", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        open_executor(client) as dask_executor,
        closing(run_sleep_tasks(dask_executor, 1000)) as batches,
    ):
        _, first_address = next(batches)
        cluster.scale(2)
        assert any(address != first_address for _, address in batches)


def test_scheduler_needs_no_gingham_and_its_death_raises_one_error():
    code = (
        "import sys; sys.modules['gingham'] = None\n"
        "from distributed.cli.dask_scheduler import main; main()"
    )
    arguments = (
        "--host 127.0.0.1 --port 0 --no-dashboard --dashboard-address 127.0.0.1:0 "
        "--scheduler-file scheduler.json"
    )
    with ExitStack() as stack:
        command = [sys.executable, "-c", code, *arguments.split()]
        scheduler = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(scheduler.kill)
        wait_until(Path("scheduler.json").exists)
        client = stack.enter_context(
            distributed.Client(scheduler_file="scheduler.json", set_as_default=False, timeout=10)
        )

        async def start_worker():
            return await distributed.Worker(
                client.scheduler.address,
                nthreads=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
            )

        stack.callback(client.sync, client.sync(start_worker).close)
        dask_executor = stack.enter_context(open_executor(client))
        assert list_indices(run_sleep_tasks(dask_executor, 4)) == list(range(4))

        batches = run_sleep_tasks(dask_executor, 1000)
        next(batches)
        scheduler.kill()
        wait_until(lambda: client.status != "running")
        with pytest.raises(GinghamError, match="connection to the Dask scheduler was lost"):
            list(batches)


def test_invalid_or_unreachable_scheduler_raises_one_error(planted, monkeypatch):
    monkeypatch.setattr(executor, "_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as idle_socket:
        idle_socket.bind(("127.0.0.1", 0))
        with pytest.raises(GinghamError, match=r"no Dask scheduler responds at '127\.0\.0\.1"):
            gingham.bicluster(planted.matrix, scheduler=f"127.0.0.1:{idle_socket.getsockname()[1]}")
    for scheduler, message in ("absent.json", "there is no file"), (3, "3 is not a scheduler"):
        with pytest.raises(GinghamError, match=message):
            gingham.bicluster(planted.matrix, scheduler=scheduler)


def test_dask_is_needed_only_with_a_scheduler(python):
    code = (
        "import sys, gingham; sys.modules['distributed'] = sys.modules['dask'] = None\n"
        "print(gingham.band([[1, 1, 0], [0, 1, 1]], 'rcm', test=None).method)\n"
        "gingham.band([[1, 1, 0], [0, 1, 1]], scheduler='127.0.0.1:1')"
    )
    process = python("-c", code)
    assert process.stdout == "rcm\n"
    assert "Dask is not installed; install gingham's extra" in process.stderr


@pytest.mark.parametrize("seed", range(10))
def test_batches_cover_each_task_once_for_any_worker_count_and_duration(seed):
    rng = np.random.default_rng(seed)
    task_count, start_index = int(rng.integers(5, 3000)), int(rng.integers(5))
    sizer = executor._BatchSizer(Tasks("", None, task_count, 1, gradual=seed % 2), start_index)
    indices = []
    while batch := sizer.create_batch(int(rng.integers(1, 9)), int(rng.integers(1, 50))):
        sizer.record_duration(batch, rng.exponential(0.01))
        indices += batch
    assert indices == list(range(start_index, task_count))


@pytest.mark.parametrize(("is_gradual", "expected_sizes"), [(False, [1, 4, 16]), (True, [1, 1, 1])])
def test_batches_grow_to_one_second_and_more_slowly_if_the_caller_may_stop_early(
    is_gradual, expected_sizes
):
    sizer = executor._BatchSizer(Tasks("", None, 10_000, 1, gradual=is_gradual), 0)
    sizes = []
    for _ in range(30):
        batch = sizer.create_batch(thread_count=1, worker_count=2)
        sizer.record_duration(batch, seconds=len(batch) / 128)
        sizes.append(len(batch))
    assert sizes[:3] == expected_sizes
    assert sizes[-1] == max(sizes) == 128
