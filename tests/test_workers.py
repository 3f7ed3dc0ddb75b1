import operator
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from fieldgen.backends.msp430 import isa
from fieldgen.interface import functions as fn
from fieldgen.interface.fused import FUSED
from fieldgen.support.errors import BadChoice, BadInput, CheckFailed, WorkerLost
from fieldgen.support.workers import LIMIT, as_finished, gathered, in_order, on_one_core, usable_cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked")


@pytest.fixture(autouse=True)
def _three_workers(monkeypatch):
    monkeypatch.setenv(LIMIT, "3")


def fail(error):
    raise error


def wait_for(path):
    while not path.exists():
        time.sleep(0.01)


def test_closures_run_in_other_processes_and_answer_in_order():
    unpicklable = threading.Lock()
    jobs = [lambda n=n: (n, os.getpid(), unpicklable.locked()) for n in range(20)]
    numbers, processes, _ = zip(*in_order(jobs, costs=range(20)), strict=True)
    assert numbers == tuple(range(20))
    assert len(set(processes)) == 3 and os.getpid() not in processes


def test_constants_come_back_as_themselves():
    sent = [fn.MUL, isa.ADD, isa.REGISTERS[5], *FUSED.values()]
    for received in in_order([lambda: sent] * 2):
        assert received is not sent and all(map(operator.is_, received, sent))


def test_progress_moves_once_for_each_job():
    steps = []

    def progress(items, title):
        for item in items:
            yield item
            steps.append(title)

    assert gathered([int, str, list], [1, 2, 3], progress, "title") == [0, "", []]
    assert steps == ["title"] * 3


def test_a_result_need_not_wait_for_earlier_jobs(tmp_path):
    results = as_finished([partial(wait_for, tmp_path / "go"), lambda: "quick"])
    assert next(results) == (1, "quick")
    (tmp_path / "go").touch()
    assert list(results) == [(0, None)]


def test_the_error_is_the_first_in_the_list(tmp_path):
    def late():
        wait_for(tmp_path / "go")
        raise BadChoice("mcu", "first")

    def early():
        (tmp_path / "go").touch()
        raise CheckFailed("second")

    results = in_order([lambda: 0, late, early, signal.pause], costs=[0, 1, 2, 3])
    assert next(results) == 0
    with pytest.raises(BadChoice) as caught:
        next(results)
    assert (caught.value.key, str(caught.value)) == ("mcu", "first")


def test_an_error_that_cannot_be_pickled_keeps_its_traceback():
    with pytest.raises(RuntimeError, match="ValueError: <unlocked"):
        list(in_order([int, partial(fail, ValueError(threading.Lock()))]))


def test_a_killed_worker_is_an_error():
    with pytest.raises(WorkerLost, match=f"signal 9.*{LIMIT}=1"):
        list(in_order([signal.pause, lambda: os.kill(os.getpid(), signal.SIGKILL)]))


def test_jobs_stay_in_this_process_where_forking_is_useless_or_unsafe(monkeypatch):
    def stays(count=2):
        return set(in_order([os.getpid] * count)) == {os.getpid()}

    assert stays(1) and not stays()
    assert all(in_order([stays, stays]))
    with on_one_core():
        assert stays()
    answers = []
    (thread := threading.Thread(target=lambda: answers.append(stays()))).start()
    thread.join()
    assert answers == [True]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fork", partial(fail, BlockingIOError()))
        assert stays()
    monkeypatch.setenv(LIMIT, "1")
    assert stays()


@pytest.mark.parametrize("value", ["0", "-1", "two", "1.5", "²"])
def test_a_bad_limit_is_refused(monkeypatch, value):
    monkeypatch.setenv(LIMIT, value)
    with pytest.raises(BadInput, match=f"{LIMIT} is '{value}'"):
        usable_cores()


def test_without_a_limit_the_affinity_counts(monkeypatch):
    monkeypatch.delenv(LIMIT)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {2, 3, 5, 7, 11})
    assert usable_cores() == 5


_INTERRUPTED = """
import os, signal
from fieldgen.support.workers import in_order
try:
    list(in_order([lambda: (os.write(1, b"."), signal.pause())] * 3))
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_an_interrupt_is_quiet_and_leaves_no_worker(send):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # A shell's background job inherits an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([sys.executable, "-c", _INTERRUPTED], process_group=0, preexec_fn=heed, **pipes) as process:
        assert process.stdout.read(3) == b"..."
        send(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60) == (b"", b"")  # a live worker would hold the pipes open
    assert process.returncode == 0
