"""The packed npm tarball, in an empty project outside the checkout."""

import json
import re

from harness import ROOT, run, wait_until
from harness.browser import Browser

GAME = """
import { decodeText, join, type Reason } from "tickrelay";
import { Replay } from "tickrelay/replay";

declare const console: { log(...words: string[]): void };
declare const process: { argv: string[] };

const room = await join(process.argv[2]);
room.sendInput("hello");
room.on("frame", ({ inputs }) => {
  for (const { data } of inputs) {
    console.log(room.player, decodeText(data), Replay.name);
    void room.leave();
  }
});
// @ts-expect-error The events are typed.
room.on("closed", ({ inputs }) => inputs);
const reason: Reason = await room.closed;
console.log(reason);
"""


def with_dependencies(package):
    """The test has no network, so these are packed too, from the workspace's copies."""
    names = json.loads((package / "package.json").read_text()).get("dependencies", [])
    return {package}.union(*(with_dependencies(ROOT / "node_modules" / name) for name in names))


def check_types_and_node(developer):
    (developer.folder / "game.ts").write_text(GAME)
    developer.type(f"{ROOT}/node_modules/.bin/tsc --strict --module nodenext --target es2022 "
                   "--lib es2022 --skipDefaultLibCheck game.ts")
    ticket = developer.json("tickrelay room create m ann")["tickets"]["ann"]
    assert developer.type(f"node game.js {ticket}").stdout == "ann hello Replay\nquit\n"
    assert "--modes" in developer.type("node_modules/.bin/tickrelay-lobby --help").stdout


# One test, because the install is most of its time.
def test_an_empty_vite_project_gets_two_browsers_into_a_match_by_a_link(developer):
    project = developer.folder
    run("npm", "pack", "--ignore-scripts", "--offline", *with_dependencies(ROOT / "client/web"),
        cwd=project)
    (project / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", *project.glob("*.tgz"), cwd=project)
    assert (project / "node_modules/tickrelay/README.md").is_file()

    guide = (ROOT / "docs/game/dev.md").read_text()
    files = dict(re.findall(r"```js\n// (\S+)\n(.*?)```", guide, re.DOTALL))
    assert sum(len(code.splitlines()) for code in files.values()) <= 30
    for name, code in files.items():
        (project / name).write_text(code)
    (project / "index.html").write_text('<link rel="icon" href="data:,"><body>'
                                        '<script type="module" src="/main.js"></script>')
    developer.start_relay()
    developer.serve(f"{ROOT}/node_modules/.bin/vite --host 127.0.0.1", 5173)

    with Browser() as ann, Browser() as bob:
        ann.get("http://127.0.0.1:5173/")
        bob.get(wait_until(lambda: "room=" in ann.current_url and ann.current_url, "the link"))
        for browser, key in (ann, "a"), (bob, "b"):
            wait_until(lambda: "Seat 1 is here" in browser.read("p"), "both players")
            browser.find("body").send_keys(key)
            for other in ann, bob:
                wait_until(lambda: other.read("p")[-1].endswith(f"pressed {key}"), key)
        story = ann.read("p")[1:]
        assert story[-2:] == ["Seat 0 pressed a", "Seat 1 pressed b"]
        bob.refresh()
        wait_until(lambda: bob.read("p")[1:len(story) + 1] == story, "the match after a reload")
        [room] = developer.json("tickrelay room list")["rooms"]
        assert len(developer.json(f"tickrelay room show {room['room']}")["seats"]) == 2
    check_types_and_node(developer)
