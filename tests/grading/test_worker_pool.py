import pytest
from nbformat.v4 import new_notebook

from fnlab.courseware.errors import UserError
from fnlab.courseware.execution.processes import ExecutionConfig
from fnlab.grading import worker_pool

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def scheduler_address():
    from dask.distributed import LocalCluster

    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


def test_open_worker_pool_rejects_worker_with_other_code(scheduler_address, monkeypatch):
    monkeypatch.setattr(worker_pool, "hash_package_code", lambda: "another hash")
    with (
        pytest.raises(UserError, match="other code than this fnlab: tcp://127.0.0.1"),
        worker_pool.open_worker_pool(scheduler=scheduler_address),
    ):
        pass


def test_worker_with_other_code_rejects_task(scheduler_address, monkeypatch):
    with worker_pool.open_worker_pool(scheduler=scheduler_address) as pool:
        monkeypatch.setattr(worker_pool, "hash_package_code", lambda: "another hash")
        outcomes = dict(pool.run({"a": new_notebook()}, ExecutionConfig()))
    assert outcomes["a"].startswith("A worker has other code")
