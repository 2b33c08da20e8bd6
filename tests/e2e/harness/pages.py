"""A web server for a page that is one script, which may report back."""

import http.server
import json
import threading
import urllib.parse
from collections import defaultdict

from .processes import ROOT, run, wait_until

PLAYER = ROOT / "tests/e2e/browser_player/page.ts"


def bundle(source, *options):
    return run(ROOT / "node_modules/.bin/esbuild", source, "--bundle", "--format=esm",
               *options).stdout


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/page.js":
            self.answer("text/javascript", self.server.script)
        else:
            self.answer("text/html", "<script type=module src=/page.js></script>")

    def do_POST(self):
        report = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.reports[self.path.removeprefix("/reports/")].append(report)
        self.answer("text/plain", "")

    def answer(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Pages(http.server.ThreadingHTTPServer):
    """`reports` has, by name, what was posted to /reports/NAME."""

    def __init__(self, fleet, source=PLAYER):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.reports = bundle(source), defaultdict(list)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        fleet.enter_context(self)
        threading.Thread(target=self.serve_forever, daemon=True).start()
        fleet.callback(self.shutdown)

    def url(self, **query):
        return f"{self.origin}/?{urllib.parse.urlencode(query)}"

    def wait(self, name, condition=bool, what="a report", timeout=60):
        """The next report that satisfies `condition`, or has an error."""
        seen = len(self.reports[name])

        def satisfying():
            return next((report for report in self.reports[name][max(seen - 1, 0):]
                         if "error" in report or condition(report)), None)
        return wait_until(satisfying, f"{what} from {name}", timeout)
