"""docs/game/tutorial.md and the recipe of docs/game/choosing.md, followed with the pages' own
commands."""

import json
import re
import shutil
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import ROOT, run, wait_until
from harness.browser import Browser
from harness.processes import BUILD, Daemon

EXAMPLE = ROOT / "examples/tutorial"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def command_with(page, words):
    return next(line for block in blocks(page, "sh") for line in block.splitlines()
                if words in line)


class Reader(ExitStack):
    """Types commands in a copy of the example, so that its run/ starts empty."""

    def __init__(self):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="tickrelay-")))
        shutil.copytree(EXAMPLE, self.folder, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("run", "tsconfig.json"))
        (self.folder / "node_modules").symlink_to(ROOT / "node_modules")

    def type(self, commands, **options):
        return run("bash", "-c", commands, cwd=self.folder, **options)

    def start(self, name, command):
        daemon = Daemon(["env", "-C", self.folder, "bash", "-c", f"exec {command.rstrip('&')}"],
                        self.folder / f"{name}.log")
        self.callback(lambda: print(f"--- {name}\n{daemon.log()[-4000:]}"))
        self.callback(daemon.stop)
        daemon.start()
        return daemon

    def files(self, pattern):
        return sorted(self.folder.glob(f"run/replays/*/{pattern}"))


def wait_line(daemon, pattern):
    return wait_until(lambda: re.search(pattern, daemon.log()), pattern)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def reader(private_network, monkeypatch):
    assert (EXAMPLE / "dist/bot.js").exists(), "the tutorial is not built: run `npm run build`"
    monkeypatch.setenv("TICKRELAY_BUILD", str(BUILD))
    with Reader() as following:
        following.start("relay", command_with("game/tutorial.md", "start-relay"))
        wait_until(lambda: following.type("./tickrelay status", check=False).returncode == 0,
                   "the relay")
        yield following


def test_the_snippets_are_the_examples_code():
    def unindented(code):
        return re.sub(r"(?m)^ +", "", code)

    snippets = blocks("game/tutorial.md", "ts")
    assert snippets
    for snippet in snippets:
        heading, code = snippet.split("\n", 1)
        source = (EXAMPLE / "src" / heading.removeprefix("// ")).read_text()
        for piece in code.split("// ...\n"):
            assert unindented(piece) in unindented(source)


def test_two_pages_play_and_a_bot_joins_late(reader):
    def wait_playing(name, count):
        wait_until(lambda: re.fullmatch(rf"{name}: frame \d+, {count} playing",
                                        "".join(browser.read("p"))), f"{count} on {name}'s page")

    created = reader.type(command_with("game/tutorial.md", "room create")).stdout
    serve = json.loads((EXAMPLE / "package.json").read_text())["scripts"]["start"]
    server = reader.start("pages", f"node_modules/.bin/{serve} --watch=forever")
    reader.callback(server.abandon)
    wait_until(lambda: listens(8000), "the pages")
    browser = reader.enter_context(Browser())
    browser.get("http://127.0.0.1:8000/alone.html")
    assert browser.find("canvas")
    ann, bob = re.findall(r"tr\.\S+", created)
    browser.get(f"http://127.0.0.1:8000/#{ann}")
    browser.switch_to.new_window("window")
    browser.get(f"http://127.0.0.1:8000/#{bob}")
    wait_playing("bob", 2)
    ActionChains(browser).key_down(Keys.ARROW_DOWN).perform()

    wait_until(lambda: int(re.search(r"\d+", browser.read("p")[0])[0]) > 45, "a snapshot's time")
    bot = reader.start("bot", command_with("game/tutorial.md", "bot.js"))
    wait_line(bot, "loaded the snapshot")
    browser.refresh()
    wait_playing("bob", 3)
    wait_line(bot, r"scores \d+,\d+,[1-9]")
    bot.stop()
    wait_playing("bob", 2)
    reader.type("./tickrelay room close coins")
    wait_until(lambda: browser.read("p")[0].startswith("Closed"), "the end")

    assert browser.get_log("browser") == []
    [replay] = reader.files("*.replay")
    export = f"./tickrelay replay export {replay}"
    wait_until(lambda: reader.type(export, check=False).returncode == 0, "the whole replay")
    entries = [entry for line in reader.type(export).stdout.splitlines()
               for entry in json.loads(line)["entries"]]
    assert any(entry.get("seat") == 1 and entry.get("data") == "08" for entry in entries)
    assert not any(entry["type"] == "desync" for entry in entries)


def test_the_desync_recipe_finds_the_field_and_the_cheat(reader):
    playing, comparing = blocks("game/choosing.md", "sh")
    create, *commands = playing.splitlines()
    reader.type(create)
    bots = [reader.start(f"bot-{seat}", command) for seat, command in enumerate(commands)]
    wait_line(bots[-1], r"(?s)desync at frame.*loaded the snapshot.*scores \d\d?,\d\d?,\d\d?\n")
    wait_until(lambda: len(reader.files("*.log")) == 3, "three logs")

    output = reader.type(comparing).stdout
    assert [bot.wait() for bot in bots] == [0, 0, 0]
    assert re.findall(r'(?m)^([<>]) +"(\w+)"', output) == [("<", "score"), (">", "score")]
    replayed, ann, bob, eve = re.findall(r"(?m)^[0-9a-f]{64}", output)
    assert replayed == ann == bob != eve
    assert len(reader.files("*.json")) == 1
