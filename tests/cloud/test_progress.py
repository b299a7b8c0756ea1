"""Progress and cancelling, also across threads."""

import os
import subprocess
import sys
import threading
import time

import pytest

from splat_addon.cloud.progress import Cancelled, Watcher, advance, part, shares, watched
from splat_addon.cloud.threads import in_parallel, sparing_memory


def test_parts_nest_and_progress_never_falls():
    watcher = Watcher()
    with watched(watcher), part(0.5, 1), part(*shares([1, 3])[1]):
        advance(0.5)
        advance(0.1)
    assert watcher.fraction == 0.5 + 0.5 * (0.25 + 0.75 * 0.5)


def test_parallel_work_reports_by_items_alone():
    watcher = Watcher()

    def work(item):
        advance(1)
        return item, watcher.fraction

    with watched(watcher), part(0, 0.5):
        results = in_parallel(work, range(4))
    assert [item for item, _ in results] == [0, 1, 2, 3]
    assert (min(seen for _, seen in results), watcher.fraction) == (0, 0.5)


def test_calls_nest_and_the_earliest_failure_is_raised():
    sums = in_parallel(lambda n: sum(in_parallel(abs, range(n))), range(40))
    assert sums == [n * (n - 1) // 2 for n in range(40)]
    with pytest.raises(IndexError):
        in_parallel(lambda item: item[0], ["a", "", None])


def test_cancelling_reaches_into_the_threads():
    watcher, finished = Watcher(), []

    def work(item):
        watcher.cancelled = True
        advance(0)
        finished.append(item)

    with pytest.raises(Cancelled), watched(watcher):
        in_parallel(work, range(50))
    assert not finished
    assert in_parallel(abs, [-1]) == [1]


def test_a_small_cloud_takes_few_threads():
    with sparing_memory(1000, least=1), sparing_memory(1 << 40, least=5):
        names = in_parallel(lambda _: time.sleep(0.001) or threading.get_ident(), range(20))
    assert set(names) == {threading.get_ident()}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows does not fork")
def test_a_forked_process_has_helpers_of_its_own(request):
    script = """
import os, threading
from splat_addon.cloud.threads import MAX_THREADS, in_parallel
os.process_cpu_count = lambda: MAX_THREADS
meeting = threading.Barrier(MAX_THREADS, timeout=60)
in_parallel(lambda _: meeting.wait(), range(MAX_THREADS))
if os.fork():
    os._exit(bool(os.wait()[1]))
in_parallel(lambda _: meeting.wait(), range(MAX_THREADS))
"""
    subprocess.run([sys.executable, "-c", script], cwd=request.config.rootpath, check=True)
