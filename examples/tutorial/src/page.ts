/** The networked game. Its ticket follows the # of its URL. */
import { fixed, join, Session } from "tickrelay";
import type { Point } from "./board.js";
import { Coins } from "./game.js";
import { draw, heldKeys, say } from "./screen.js";

function inPixels<Thing extends Point>(thing: Thing): Thing {
  return { ...thing, x: fixed.toNumber(thing.x), y: fixed.toNumber(thing.y) };
}

async function play(ticket: string): Promise<void> {
  const room = await join(ticket);
  const game = new Coins(heldKeys);
  const session = new Session(room, game, { maxPrediction: 8 });

  function loop(): void {
    session.update();
    draw(inPixels(game.world.coin), game.world.players.map(inPixels));
    requestAnimationFrame(loop);
  }
  loop();

  const caption = setInterval(() => {
    const { frames } = session.info;
    say(frames ? `${room.player}: frame ${frames}, ${game.world.players.length} playing` : "Waiting for the others");
  }, 100);
  const reason = await room.closed;
  clearInterval(caption);
  say(`Closed: ${reason}`);
}

addEventListener("hashchange", () => location.reload());
if (location.hash) play(location.hash.slice(1)).catch((error: unknown) => say(String(error)));
else say("Add # and a ticket to this page's address.");
