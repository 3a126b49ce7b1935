import multiprocessing
import pickle
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import credal

ALARM = credal.contaminate(credal.example("alarm"), 0.05)
LIMITS = {"work_limit": 1e6}


@pytest.fixture(scope="module")
def cases():
    drawn, rng = credal.sample(credal.example("alarm"), 1000, seed=0), np.random.default_rng(0)
    signs = ["HISTORY", "CVP", "PCWP", "BP", "HRBP", "PAP"]
    queries = [
        ("LVFAILURE", {name: drawn[name][row] for name in rng.choice(signs, 2)})
        for row in range(1000)
    ]
    queries[3], queries[700] = ("LVFAILURE", {"BP": "low"}), "no pair"
    return queries, credal.query_many(ALARM, queries, **LIMITS)


@pytest.fixture(params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        local = {"host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=2, threads_per_worker=1, **local) as c, Client(c) as client:
            yield client.get_executor()
    elif request.param == "threads":
        with ThreadPoolExecutor(8) as pool:
            yield pool
    else:
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            yield pool


def test_every_executor_gives_the_same_results(cases, executor):
    queries, here = cases
    there = credal.query_many(ALARM, queries, executor=executor, **LIMITS)
    failed = [at for at, result in enumerate(there) if isinstance(result, credal.QueryError)]
    assert failed == [3, 700] and "'LOW'" in str(there[3])
    closed = [(a, b) for a, b in zip(here, there, strict=True) if getattr(a, "exact", False)]
    assert len(closed) > 500 and all(a.to_dict() == b.to_dict() for a, b in closed)
    assert there[0].witness("TRUE", "lower") == here[0].witness("TRUE", "lower")


class Wire:
    """An executor that counts the bytes which travel, and loses its third task."""

    tasks = bytes = 0

    def submit(self, task):
        sent, future = pickle.dumps(task), Future()
        self.tasks += 1
        if self.tasks == 3:
            future.set_exception(OSError("lost"))
        else:
            future.set_result(result := pickle.loads(sent)())
            self.bytes += len(sent) + len(result)
        return future


def test_the_network_travels_rarely_and_a_lost_task_loses_no_other():
    results = credal.query_many(ALARM, [("LVFAILURE", None)] * 400, executor=(wire := Wire()))
    assert wire.bytes < 40 * len(pickle.dumps(ALARM))
    assert 0 < sum("lost" in str(result) for result in results) < 20 and results[-1].exact
