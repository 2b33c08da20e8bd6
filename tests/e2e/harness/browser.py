"""Headless browsers, in the test's network namespace."""

import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from .processes import run, wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--hide-scrollbars", "--window-size=1280,1000"]
PREFS = {"network.proxy.type": 0, "datareporting.policy.dataSubmissionEnabled": False,
         "browser.startup.homepage_override.mstone": "ignore", "browser.newtab.preload": False,
         "browser.aboutwelcome.enabled": False, "dom.ipc.processPrelaunch.enabled": False}


def on_path(name):
    path = shutil.which(name)
    assert path, f"{name} is not on PATH: run deploy/install-deps test"
    return path


def start_firefox(fleet, url):
    """Debian has no driver for it, so the page must report by itself."""
    profile = fleet.folder / "firefox"
    profile.mkdir()
    (profile / "user.js").write_text("".join(
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFS.items()))
    firefox = fleet.daemon("firefox", "env", f"HOME={profile}", on_path("firefox-esr"),
                           "--headless", "--no-remote", "--profile", profile, url)
    fleet.callback(firefox.abandon)
    firefox.start()


def home_that_trusts(certificate):
    database = certificate.parent / "home/.pki/nssdb"
    database.mkdir(parents=True)
    run("certutil", "-d", f"sql:{database}", "-N", "--empty-password")
    run("certutil", "-d", f"sql:{database}", "-A", "-n", "test", "-t", "CP,,", "-i", certificate)
    return database.parents[1]


class Browser(webdriver.Chrome):
    def __init__(self, trusted=None):
        options = webdriver.ChromeOptions()
        options.binary_location = on_path("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        # A hidden tab is slowed as a player's is.
        options.add_experimental_option("excludeSwitches", [
            "disable-background-timer-throttling", "disable-backgrounding-occluded-windows"])
        home = {"HOME": str(home_that_trusts(trusted))} if trusted else {}
        if trusted:
            # Or WebTransport takes only public roots. The flag is ignored without QUIC.
            options.arguments.remove("--disable-quic")
            options.add_argument("--webtransport-developer-mode")
        super().__init__(service=Service(on_path("chromedriver"), env=os.environ | home),
                         options=options)

    def find(self, selector):
        return self.find_element("css selector", selector)

    def read(self, selector, expression="node.textContent"):
        """A value for each visible match, all from one moment of a page that keeps changing."""
        return self.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            f".filter((node) => node.checkVisibility()).map((node) => {expression})", selector)

    def wait_texts(self, selector, texts):
        wait_until(lambda: self.read(selector) == texts, f"{texts} in {selector}")

    def prefer(self, scheme):
        self.execute_cdp_cmd("Emulation.setEmulatedMedia",
                             {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
