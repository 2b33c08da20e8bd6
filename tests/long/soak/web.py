"""A lockstep match whose visitors are pages in a browser."""

import threading

from harness.browser import Browser
from harness.pages import Pages

from .lockstep import LockstepMatch
from .waiting import TIMEOUT_S, eventually


class SharedBrowser:
    """One for the whole run, which matches take in turn."""

    def __init__(self, fleet, certificate):
        self.pages = Pages(fleet)
        self.window = fleet.enter_context(Browser(trusted=certificate))
        self.turn = threading.Lock()


class WebMatch(LockstepMatch):
    def __init__(self, browser, *arguments):
        super().__init__(*arguments)
        self.browser = browser

    def _host_visitor(self, name):
        with self.browser.turn:
            reply = self._ask("ticket", player=name)
            assert reply, "the room is gone"
            page = f"{self.room}-{name}"
            self.browser.window.get(self.browser.pages.url(
                name=page, ticket=reply["ticket"], carrier=self.dice.choice(["", "websocket"]),
                timeout_ms=1000 * TIMEOUT_S))
            try:
                self._watch(page, reply["seat"])
            finally:
                self.browser.window.get("about:blank")
        self._ask("kick", player=name)

    def _await_live(self, page):
        report = self.browser.pages.wait(page, lambda now: now["status"] == "live", "play",
                                         TIMEOUT_S)
        assert "error" not in report, report
        return report

    def _watch(self, page, seat):
        def numbers_logged():
            logs = [player.inputs_of(seat) or [] for player in self.first_players]
            return [int.from_bytes(data[:4], "little") for data in max(logs, key=len)]

        self._await_live(page)
        self._linger()
        self._linger()
        self._await_live(page)
        before = len(numbers_logged())
        eventually(lambda: len(numbers_logged()) > before, f"another input from {page}")
        numbers = numbers_logged()
        assert numbers == list(range(len(numbers))), f"inputs of {page} are lost or doubled"
        self.journal.count("Browser", "inputs logged", len(numbers))
        for carrier in {report["carrier"] for report in self.browser.pages.reports.pop(page)}:
            self.journal.count("Browser", f"visits on {carrier}")
