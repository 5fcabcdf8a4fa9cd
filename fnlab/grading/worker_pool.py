"""Parallel notebook execution, on this machine's cores or on a Dask cluster."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import joblib
from nbformat import NotebookNode

import fnlab
from fnlab.courseware.errors import UserError
from fnlab.courseware.execution import sandbox
from fnlab.courseware.execution.executor import execute_notebook
from fnlab.courseware.execution.processes import ExecutionConfig, ExecutionSetupError

SCHEDULER_TIMEOUT = 20  # seconds
CODE_MISMATCH_REMEDY = (
    "Run pip install '.[cluster]' from this copy of the course on each worker, and restart it."
)


_TaskResult: TypeAlias = tuple[str, NotebookNode | str]
_Task: TypeAlias = Callable[[], _TaskResult]


@dataclass(frozen=True)
class WorkerPool:
    """Executes notebooks in parallel."""

    _run_tasks: Callable[[list[_Task]], Iterator[_TaskResult]]
    worker_count: int
    landlock_version: int  # the lowest ABI version among the workers

    def run(
        self, notebooks: Mapping[str, NotebookNode], config: ExecutionConfig
    ) -> Iterator[tuple[str, NotebookNode | str]]:
        """Yield each key of `notebooks`, in any order, with the executed notebook or an error."""
        tasks: list[_Task] = [
            partial(_run_task, key, notebook, config, hash_package_code())
            for key, notebook in notebooks.items()
        ]
        return self._run_tasks(tasks)


@contextmanager
def open_worker_pool(jobs: int = -1, scheduler: str | None = None) -> Iterator[WorkerPool]:
    """Yield a pool on the Dask cluster at `scheduler`, or else of `jobs` local threads.

    Threads suffice locally, since each only waits for a notebook's processes.
    """
    if jobs == 0:
        raise UserError("jobs cannot be 0. Pass 1 or more, or -1 for one per core.")
    if scheduler is None:
        thread_count = joblib.effective_n_jobs(jobs)
        run_tasks = partial(_run_on_threads, thread_count)
        yield WorkerPool(run_tasks, thread_count, sandbox.get_landlock_version())
        return
    with _connect_to_scheduler(scheduler) as client:
        landlock_version = _check_workers(client)
        thread_count = sum(client.nthreads().values())
        yield WorkerPool(partial(_run_on_cluster, client), thread_count, landlock_version)


@cache
def hash_package_code() -> str:
    """Return a hash of fnlab's Python files that is independent of the platform."""
    root = Path(fnlab.__file__).parent
    sources = {
        path.relative_to(root).as_posix(): path.read_text("utf-8") for path in root.rglob("*.py")
    }
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()


def get_worker_info() -> tuple[str, int]:
    """Return this process's code hash and Landlock version."""
    return hash_package_code(), sandbox.get_landlock_version()


def _run_on_threads(thread_count: int, tasks: list[_Task]) -> Iterator[_TaskResult]:
    parallel = joblib.Parallel(thread_count, "threading", return_as="generator_unordered")
    return parallel(joblib.delayed(task)() for task in tasks)


def _run_on_cluster(client: Any, tasks: list[_Task]) -> Iterator[_TaskResult]:
    """Submit directly: joblib would run the tasks locally if the cluster has only one thread."""
    from dask.distributed import as_completed

    for future in as_completed([client.submit(task, pure=False) for task in tasks]):
        yield future.result()


def _connect_to_scheduler(address: str) -> Any:
    try:
        from dask.distributed import Client
    except ImportError:
        raise UserError(
            "--scheduler needs Dask. Install it with pip install '.[cluster]'."
        ) from None
    try:
        return Client(address, timeout=SCHEDULER_TIMEOUT)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot connect to --scheduler {address}: {error}") from None


def _check_workers(client: Any) -> int:
    """Return the workers' lowest Landlock version. Raise a UserError if any has other code."""
    # An expression, since a worker with another fnlab could not unpickle a function of this one.
    expression = f"__import__('importlib').import_module({__name__!r}).get_worker_info()"
    replies = client.run(eval, expression, on_error="return")
    if not replies:
        raise UserError("Nobody was graded. The cluster has no workers.")
    mismatched_addresses = [
        address
        for address, reply in replies.items()
        if isinstance(reply, BaseException) or reply[0] != hash_package_code()
    ]
    if mismatched_addresses:
        raise UserError(
            "Nobody was graded. These workers lack fnlab, or have other code than this fnlab: "
            f"{', '.join(mismatched_addresses)}. {CODE_MISMATCH_REMEDY}"
        )
    return min(landlock_version for _, landlock_version in replies.values())


def _run_task(
    key: str, notebook: NotebookNode, config: ExecutionConfig, expected_code_hash: str
) -> _TaskResult:
    if hash_package_code() != expected_code_hash:  # the worker joined after `_check_workers`
        return key, f"A worker has other code than this fnlab. {CODE_MISMATCH_REMEDY}"
    try:
        return key, execute_notebook(notebook, config)
    except ExecutionSetupError as error:
        return key, str(error)
    except Exception as error:  # one submission must not abort the others
        return key, repr(error)
