"""docs/game/tutorial.md and the recipe of docs/game/choosing.md, followed with the pages' own
commands."""

import json
import re
import shutil

import pytest
from selenium.webdriver import ActionChains, Keys

from harness import ROOT, wait_until
from harness.browser import Browser
from harness.dev import wait_line

EXAMPLE = ROOT / "examples/tutorial"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def command_with(page, words):
    return next(line for block in blocks(page, "sh") for line in block.splitlines()
                if words in line)


def files(reader, pattern):
    return sorted(reader.folder.glob(f"run/relay-1/replays/*/{pattern}"))


@pytest.fixture
def reader(developer):
    """Types commands in a copy of the example."""
    assert (EXAMPLE / "dist/bot.js").exists(), "the tutorial is not built: run `npm run build`"
    shutil.copytree(EXAMPLE, developer.folder, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("run", "tsconfig.json", "node_modules"))
    (developer.folder / "node_modules").mkdir()
    (developer.folder / "node_modules/tickrelay").symlink_to(ROOT / "client/web")
    return developer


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


OWN_DOTS = """
const canvas = document.querySelector("canvas");
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return new Uint32Array(data.buffer).filter((pixel) => pixel === 0xffffffff).length;
"""


def test_two_pages_play_a_bot_joins_late_and_trouble_is_told(reader):
    def wait_caption(pattern):
        return wait_until(lambda: re.search(pattern, "".join(browser.read("p"))), pattern)

    serve = json.loads((EXAMPLE / "package.json").read_text())["scripts"]["start"]
    reader.serve(f"{ROOT}/node_modules/.bin/{serve}", 8000)
    browser = reader.enter_context(Browser())
    browser.get("http://127.0.0.1:8000/alone.html")
    assert browser.find("canvas")
    browser.get("http://127.0.0.1:8000/")
    wait_caption("Start one with `tickrelay dev`")
    relay = reader.start_relay(command_with("game/tutorial.md", "tickrelay dev"))
    browser.refresh()
    wait_caption("1 playing")
    link = browser.current_url
    browser.switch_to.new_window("window")
    browser.get(link)
    wait_caption("2 playing")
    assert browser.execute_script(OWN_DOTS) > 0
    ActionChains(browser).key_down(Keys.ARROW_DOWN).perform()

    wait_until(lambda: int(wait_caption(r"\d+")[0]) > 45, "a snapshot's time")
    bot = reader.start("bot", command_with("game/tutorial.md", "bot.js").replace("LINK", link))
    wait_line(bot, "loaded the snapshot")
    browser.refresh()
    wait_caption("3 playing")
    wait_line(bot, r"scores \d+,\d+,[1-9]")
    bot.stop()
    wait_caption("2 playing")

    [room] = reader.json("tickrelay room list")["rooms"]
    replay = reader.json(f"tickrelay room show {room['room']}")["replay"]["path"]
    reader.type(f"tickrelay room close {room['room']}")
    wait_caption("^Closed")
    export = f"tickrelay replay export {replay}"
    wait_until(lambda: reader.type(export, check=False).returncode == 0, "the whole replay")
    entries = [entry for line in reader.type(export).stdout.splitlines()
               for entry in json.loads(line)["entries"]]
    assert any(entry.get("seat") == 1 and entry.get("data") == "08" for entry in entries)
    assert not any(entry["type"] == "desync" for entry in entries)

    browser.refresh()
    wait_caption("That match is over")
    browser.refresh()
    wait_caption("1 playing")
    relay.kill()
    wait_caption("Connection lost")
    reader.start_relay()
    wait_caption("Closed: no_such_room")


def test_the_desync_recipe_finds_the_field_and_the_cheat(reader):
    playing, comparing = blocks("game/choosing.md", "sh")
    relay, create, *commands = playing.splitlines()
    reader.start_relay(relay)
    reader.type(create)
    bots = [reader.start(f"bot-{seat}", command) for seat, command in enumerate(commands)]
    wait_line(bots[-1], r"(?s)desync at frame.*loaded the snapshot.*scores \d\d?,\d\d?,\d\d?\n")
    wait_until(lambda: len(files(reader, "*.log")) == 3, "three logs")

    output = reader.type(comparing).stdout
    assert [bot.wait() for bot in bots] == [0, 0, 0]
    assert re.findall(r'(?m)^([<>]) +"(\w+)"', output) == [("<", "score"), (">", "score")]
    replayed, ann, bob, eve = re.findall(r"(?m)^[0-9a-f]{64}", output)
    assert replayed == ann == bob != eve
    assert len(files(reader, "*.json")) == 1
