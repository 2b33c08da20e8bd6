"""What a run has done, counted and found wrong. Any thread may write to it."""

import os
import random
import sys
import threading
import time
import traceback
from contextlib import contextmanager


def processor_seconds():
    """Of this process, and of its children that have ended."""
    return sum(os.times()[:4])


class Journal:
    def __init__(self, seed):
        self.seed = seed
        self.began = time.monotonic()
        self._cpu_s_before = processor_seconds()
        self.problems = []
        self._sections = {}
        self._lock = threading.Lock()

    def dice(self, purpose):
        return random.Random(f"{self.seed} {purpose}")

    def note(self, text):
        sys.stderr.write(f"{time.monotonic() - self.began:7.1f} s  {text}\n")

    def count(self, section, figure, amount=1):
        with self._lock:
            figures = self._sections.setdefault(section, {})
            figures[figure] = figures.get(figure, 0) + amount

    def state(self, section, figure, text):
        with self._lock:
            self._sections.setdefault(section, {})[figure] = text

    @contextmanager
    def watching(self, subject):
        """A failure in the block fails the run, which goes on so that it can tell of others."""
        try:
            yield
        except Exception as failure:
            explained = isinstance(failure, AssertionError) and failure.args
            self.problems.append(f"{subject}: {failure if explained else traceback.format_exc()}")
            self.note(f"PROBLEM {self.problems[-1]}")

    def print_figures(self):
        elapsed_s = time.monotonic() - self.began
        cores = (processor_seconds() - self._cpu_s_before) / elapsed_s
        print(f"Seed {self.seed}: {elapsed_s:.0f} s on {cores:.2f} cores, "
              f"with the machine at a load average of {os.getloadavg()[2]:.1f}")
        for section, figures in self._sections.items():
            print(section)
            for figure, value in sorted(figures.items()):
                print(f"  {figure:40} {value}")
