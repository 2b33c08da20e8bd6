"""The packed npm tarball, in an empty project outside the checkout."""

import json

from harness import ROOT, run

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


def test_the_tarball_plays_and_has_types(fleet, tmp_path):
    package = ROOT / "client/web"
    # The test has no network, so the dependencies are packed too, from the workspace's copies.
    dependencies = json.loads((package / "package.json").read_text())["dependencies"]
    run("npm", "pack", "--ignore-scripts", "--offline", package,
        *[ROOT / "node_modules" / name for name in dependencies], cwd=tmp_path)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", *tmp_path.glob("*.tgz"), cwd=tmp_path)
    assert (tmp_path / "node_modules/tickrelay/README.md").is_file()

    (tmp_path / "game.ts").write_text(GAME)
    run(ROOT / "node_modules/.bin/tsc", "--strict", "--module", "nodenext", "--target", "es2022",
        "--lib", "es2022", "--skipDefaultLibCheck", "game.ts", cwd=tmp_path)
    fleet.add_node("socket")
    ticket = fleet.create("m", ["ann"])["ann"]
    assert run("node", "game.js", ticket, cwd=tmp_path).stdout == "ann hello Replay\nquit\n"
