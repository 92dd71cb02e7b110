"""A scheduler and two workers on loopback, started as the docs say."""

import json
import os
import socket
import subprocess
import sys
import time

import joblib
import numpy as np
import psutil
import pytest
from helpers import blobs
from Orange.data import Table

from orangecontrib.swarmsvm import SVC, AutoSVC, cluster
from orangecontrib.swarmsvm.base.jobs import Jobs
from orangecontrib.swarmsvm.evaluation import Contender, Dataset, Protocol, compare
from orangecontrib.swarmsvm.learners import SVMLearner
from orangecontrib.swarmsvm.presenters import contenders


@pytest.fixture
def dask(tmp_path):
    from distributed import Client

    def start(*arguments):
        options = "--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", str(card)
        options += "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *arguments, *options]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    card = tmp_path / "scheduler.json"
    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        deadline = time.monotonic() + 120
        while (
            not (card.exists() and card.read_text().endswith("}")) and time.monotonic() < deadline
        ):
            time.sleep(0.1)
        address = json.loads(card.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield address, client, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_equal_the_local_ones_even_if_a_worker_is_lost(dask):
    address, client, processes = dask
    X, y = blobs(120)
    with cluster(address):
        remote = AutoSVC(effort="quick", evaluations=40).fit(X, y)
    np.testing.assert_array_equal(
        remote.predict_proba(X), AutoSVC(effort="quick", evaluations=40).fit(X, y).predict_proba(X)
    )
    executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) >= 30

    for data, rival in (
        (
            contenders.dataset_of("iris", Table("iris")),
            contenders.OrangeContender("learner", SVMLearner()),
        ),
        (Dataset.of("blobs", X, y), Contender("estimator", SVC())),
    ):
        with cluster(address):
            remote = compare(
                [data], [rival], Protocol(folds=12), on_run=lambda _: processes[-1].kill()
            )
        local = compare([data], [rival], Protocol(folds=12))
        assert [run.scores for run in remote.of(rival)] == [run.scores for run in local.of(rival)]
        assert all(run.solved for run in remote.runs)


def test_the_data_outlives_the_only_worker_that_holds_it(dask):
    address, client, _ = dask
    with cluster(address), Jobs(np.arange(5)) as jobs:
        assert jobs.map(lambda numbers, k: numbers[k], [3]) == [3]
        while len(holders := [worker for worker, keys in client.has_what().items() if keys]) > 1:
            client.amm.run_once()  # Dask drops spare copies, as it does every two seconds
        [pid] = client.run(os.getpid, workers=holders).values()
        psutil.Process(pid).kill()
        assert jobs.map(lambda numbers, k: numbers[k], range(5)) == [0, 1, 2, 3, 4]


def test_a_worker_without_the_add_on_and_none_left(dask):
    address, client, processes = dask
    iris = Table("iris")
    work = [Dataset.of("iris", iris.X, iris.Y.astype(int))], [Contender("estimator", SVC())]
    worker = next(iter(client.nthreads()))
    # A real module stands in, since Python 3.15 looks into it when the worker logs the error.
    hide = "import bisect, sys; sys.modules['orangecontrib'] = bisect"
    client.run(exec, hide, {}, workers=[worker])
    with cluster(address), pytest.raises(ConnectionError, match=f"not installed on.*{worker}\\."):
        compare(*work, Protocol(folds=3))
    client.run(exec, "import sys; del sys.modules['orangecontrib']", {}, workers=[worker])

    def lose_all(_):
        for process in processes[1:]:
            process.kill()

    with cluster(address):
        with pytest.raises(ConnectionError, match="has no workers left"), Jobs(0) as jobs:
            jobs.map(lambda _, seconds: time.sleep(seconds), [0, 600], lose_all)
        with pytest.raises(ConnectionError, match="has no workers. Start one"):
            compare(*work, Protocol(folds=3))


def test_an_unreachable_scheduler_gives_a_message():
    with socket.socket() as ours:  # bound, so that no one else has the port, but not listening
        ours.bind(("127.0.0.1", 0))
        with (
            cluster(f"tcp://127.0.0.1:{ours.getsockname()[1]}"),
            pytest.raises(ConnectionError, match="can't be reached"),
        ):
            AutoSVC().fit(*blobs())


def test_any_joblib_backend_gives_the_same_model():
    X, y = blobs(100)
    with joblib.parallel_config("threading", n_jobs=2):
        through_joblib = AutoSVC(effort="quick").fit(X, y)
    np.testing.assert_array_equal(
        through_joblib.predict_proba(X), AutoSVC(effort="quick").fit(X, y).predict_proba(X)
    )
