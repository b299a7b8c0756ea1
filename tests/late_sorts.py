"""Makes the real CPU sort late, for as long as a test wants."""

import threading
import time

from splat_addon.render import cpu_sort


class Gate:
    """Holds the real sort up on its thread, to make it late."""

    def __init__(self, monkeypatch):
        self.open, self.threads, sort = threading.Event(), [], cpu_sort.sort_keys
        self.open.set()

        def held_sort(*args):
            self.threads.append(threading.current_thread())
            assert self.open.wait(30)
            return sort(*args)

        monkeypatch.setattr(cpu_sort, "sort_keys", held_sort)

    def release(self, view):
        self.open.set()
        while view.sorting:
            time.sleep(0.001)
