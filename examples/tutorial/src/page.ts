/** The networked game. Its ticket follows the # of its URL. */
import { fixed, join } from "tickrelay";
import type { Point } from "./board.js";
import { Match } from "./match.js";
import { draw, heldKeys, say } from "./screen.js";

function inPixels<Thing extends Point>(thing: Thing): Thing {
  return { ...thing, x: fixed.toNumber(thing.x), y: fixed.toNumber(thing.y) };
}

async function play(ticket: string): Promise<void> {
  const room = await join(ticket);
  const match = new Match(room);

  function loop(): void {
    match.steer(heldKeys());
    draw(inPixels(match.world.coin), match.world.players.map(inPixels));
    requestAnimationFrame(loop);
  }
  loop();

  // A hidden page draws nothing, and would walk on for ever.
  addEventListener("blur", () => match.steer(0));
  say("Waiting for the other players");
  room.on("frame", ({ number }) => say(`${room.player}: frame ${number}, ${match.world.players.length} playing`));
  say(`Closed: ${await room.closed}`);
}

addEventListener("hashchange", () => location.reload());
if (location.hash) play(location.hash.slice(1)).catch((error: unknown) => say(String(error)));
else say("Add # and a ticket to this page's address.");
