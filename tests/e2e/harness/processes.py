"""Finding the built programs, running them, and waiting on conditions."""

import os
import signal
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("TICKRELAY_BUILD", ROOT / "build")).resolve()
TIMEOUT_S = 20

os.environ["PATH"] += ":/usr/sbin:/sbin"


def program(name):
    """The path of a built program or library."""
    for path in BUILD.rglob(name):
        if path.is_file():
            return str(path)
    raise FileNotFoundError(f"{name} is not in {BUILD}: run tests/run, or set TICKRELAY_BUILD")


def run(*command, check=True, timeout=60, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          timeout=timeout, **options)
    assert not check or done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done


def wait_until(condition, what="the condition", timeout=TIMEOUT_S):
    """Returns the first true value that `condition()` gives."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.02)
    return value


class Daemon:
    """A process that can be started again and again. Its output gathers in one log."""

    def __init__(self, command, log_path):
        self.command = [str(word) for word in command]
        self.log_path = log_path
        self.process = None

    def start(self):
        assert not self.process, f"{self.log_path.stem} is already running"
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *self.command],
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def log(self):
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def assert_alive(self):
        if self.process:
            assert self.process.poll() is None, self._exit_report(self.process.returncode)

    def signal(self, number):
        self.assert_alive()
        self.process.send_signal(number)

    def wait(self, timeout=TIMEOUT_S):
        """For a process that is meant to end. Returns its exit status."""
        process, self.process = self.process, None
        try:
            return process.wait(timeout)
        finally:
            process.kill()
            process.wait()

    def kill(self):
        self.signal(signal.SIGKILL)
        self.wait()

    def abandon(self):
        if self.process:
            self.process.kill()
            self.wait()

    def stop(self):
        """SIGTERM, which must end it with status 0."""
        if self.process:
            self.signal(signal.SIGCONT)
            self.process.terminate()
            status = self.wait()
            assert status == 0, self._exit_report(status)

    def _exit_report(self, status):
        return f"{self.log_path.stem} exited with {status}:\n{self.log()[-4000:]}"
