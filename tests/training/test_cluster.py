"""Training on a real Dask cluster, on this machine's loopback address."""

import json
import logging
import os
import signal
import socket
import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import Mock, PropertyMock

import pytest
from shell import is_running, sh, wait_until
from toy import write_learner, write_noting_awk, write_toy

import reductions_cli
from reductions_cli.errors import LearnerError, UsageError
from reductions_cli.learners.base import FeatureTable


class Cluster:
    """Each worker has a folder of its own, for its scratch files and as its working folder."""

    def __init__(self, cleanup):
        self._cleanup = cleanup
        file = Path("scheduler.json").absolute()
        self.scheduler = self._start(
            "scheduler", "scheduler", "--port", "0", "--scheduler-file", file
        )
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, name, *words):
        Path(name).mkdir()
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        log = self._cleanup.enter_context(open(f"{name}.log", "w"))  # noqa: SIM115
        environment = os.environ | {"TMPDIR": str(Path(name).absolute())}
        process = subprocess.Popen(["dask", *words, *local], cwd=name, env=environment, stderr=log)
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        return process

    def add_worker(self, name):
        worker = self._start(name, "worker", self.address, "--nthreads", "1", "--no-nanny")
        wait_until(lambda: "Registered to" in Path(f"{name}.log").read_text())
        return worker


@pytest.fixture
def cluster():
    with ExitStack() as cleanup:
        yield Cluster(cleanup)


def calls(worker):
    path = Path(worker, "calls")
    return len(path.read_text().splitlines()) if path.exists() else 0


@pytest.mark.slow
def test_a_worker_killed_in_mid_run_changes_no_prediction(cluster):
    write_toy("weighted")
    # The first worker stops in its second job, so it is sure to die holding one.
    write_noting_awk(
        'echo >> calls; if [ -e hang ] && [ "$(wc -l < calls)" = 2 ]; then sleep 600; fi'
    )
    first = cluster.add_worker("first")
    Path("first/hang").touch()
    train = "reductions train train.vw --learner learner.yaml --stack 'costing --rounds 30'"
    with subprocess.Popen(f"{train} --scheduler {cluster.address} -o remote", shell=True) as client:
        wait_until(lambda: calls("first") == 2)
        cluster.add_worker("second")
        wait_until(lambda: calls("second"))
        first.kill()
    assert client.returncode == 0
    assert not Path("calls").exists() and calls("second") == 29
    sh(f"{train} -o local")
    assert Path("remote").read_bytes() == Path("local").read_bytes()
    assert Path("second.log").read_text().count("Starting Worker plugin reductions-") == 1
    wait_until(lambda: not list(Path().glob("*/reductions-*")))


def test_a_cluster_runs_any_learner_and_survives_its_clients(cluster):
    write_toy("weighted")
    cluster.add_worker("worker")
    remotely = f"reductions train train.vw --scheduler {cluster.address} -o remote"
    stack = "--stack 'probe --grid 3 --on-demand'"
    sh(f"{remotely} {stack}; reductions train train.vw {stack} -o local")
    assert Path("remote").read_bytes() == Path("local").read_bytes()

    # A script beside the learner's file travels with it, and its failure comes back whole.
    Path("fit.sh").write_text('echo "ran as $0" >&2; exit 7\n')
    write_learner(weights="inline", train=["sh", "{here}/fit.sh", "{model}"])
    said = sh(f"{remotely} --learner learner.yaml", status=1).err
    assert "status 7" in said and f"ran as {Path.cwd()}/worker/" in said

    Path("fit.sh").write_text("echo $$ > pid; exec sleep 600\n")
    with subprocess.Popen(["sh", "-c", f"exec {remotely} --learner learner.yaml"]) as client:
        wait_until(lambda: Path("worker/pid").exists() and Path("worker/pid").read_text())
        client.kill()
    wait_until(lambda: not is_running(int(Path("worker/pid").read_text())))
    wait_until(lambda: not list(Path("worker").glob("reductions-*")))


def test_the_callers_client_is_used_and_left_as_it_was(cluster, caplog):
    from distributed import Client

    write_toy("weighted")
    write_noting_awk("echo >> calls")
    cluster.add_worker("worker")
    caplog.set_level(logging.WARNING, logger="asyncio")
    train = partial(reductions_cli.train, "train.vw", learner="learner.yaml", stack="costing")
    with Client(cluster.address, set_as_default=False) as client:

        def plugins():
            return client.run_on_scheduler(lambda dask_scheduler: sorted(dask_scheduler.plugins))

        before = plugins()
        train(scheduler=client)
        assert calls("worker") and not calls(".")
        assert client.status == "running" and plugins() == before
    assert logging.getLogger("asyncio").level == logging.WARNING
    for unusable, cause in ((client, "closed"), (8786, "type int")):
        with pytest.raises(UsageError, match=cause):
            train(scheduler=unusable)


@pytest.mark.slow
def test_a_scheduler_that_is_not_there_is_one_message():
    write_toy("binary", 20)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        said = sh(f"reductions train train.vw --scheduler {address} -o m", status=1).err
    assert (
        "tcp://" in sh("reductions train train.vw --scheduler foo://127.0.0.1 -o m", status=2).err
    )
    assert said.count("\n") == 1 and "dask scheduler" in said


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_scheduler_that_stops_in_mid_run_is_one_message(cluster, stop):
    write_toy("weighted")
    write_noting_awk("echo >> calls; sleep 0.2")
    cluster.add_worker("worker")
    train = "reductions train train.vw -q --learner learner.yaml --stack 'costing --rounds 500'"
    command = f"{train} --scheduler {cluster.address} -o m"
    with subprocess.Popen(command, shell=True, stderr=subprocess.PIPE, text=True) as client:
        wait_until(lambda: calls("worker") > 2)
        cluster.scheduler.send_signal(stop)
        said = client.communicate(timeout=120)[1]
    message, resuming = said.splitlines()
    assert f"the scheduler at {cluster.address} went away" in message and "reuse" in resuming
    assert client.returncode == 1 and not Path("m").exists()


def test_a_request_that_fails_before_the_client_notices_names_the_scheduler():
    from reductions_cli.training.dask_pool import DaskPool

    client = Mock(**{"register_plugin.side_effect": ConnectionResetError})
    type(client).status = PropertyMock(side_effect=["running"] * 2 + ["connecting"] * 2)
    pool = DaskPool(client, "the address")
    table = FeatureTable([], 0, lambda: iter([]))
    with pytest.raises(LearnerError, match="went away"), pool.open(Mock(), table, Mock()):
        pass
