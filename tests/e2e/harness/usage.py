"""What a running daemon has used, and caps on what it may."""

import re
import resource
from pathlib import Path

MB = 1 << 20


def cpu_ms(daemon):
    tasks = Path(f"/proc/{daemon.process.pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e6


def memory_kb(daemon, figure):
    """`figure` is one of /proc/PID/status, such as VmHWM for the peak of resident memory."""
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"{figure}:\s*(\d+)", status)[1])


def cap(daemon, more_mb, cpu_s):
    """From now on it gets only so much more memory, and it is killed after so much CPU time."""
    size = memory_kb(daemon, "VmData") * 1024 + more_mb * MB
    resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (size, size))
    resource.prlimit(daemon.process.pid, resource.RLIMIT_CPU, (cpu_s, cpu_s))


def capped(mb, cpu_s):
    """The start of a command line."""
    return ["prlimit", f"--data={mb * MB}", f"--cpu={cpu_s}", "--core=0"]
