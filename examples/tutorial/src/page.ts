/** The networked game. */
import { fixed, joinLobby, Session } from "tickrelay";
import type { Point } from "./board.js";
import { Coins } from "./game.js";
import { draw, heldKeys, say } from "./screen.js";

function inPixels<Thing extends Point>(thing: Thing): Thing {
  return { ...thing, x: fixed.toNumber(thing.x), y: fixed.toNumber(thing.y) };
}

async function play(): Promise<void> {
  const { room } = await joinLobby();
  const game = new Coins(heldKeys);
  const session = new Session(room, game, { maxPrediction: 8 });

  function loop(): void {
    session.update();
    draw(inPixels(game.world.coin), game.world.players.map(inPixels), room.seat);
    requestAnimationFrame(loop);
  }
  loop();

  const caption = setInterval(() => {
    if (room.status === "reconnecting") say("Connection lost. Reconnecting…");
    else say(`Frame ${session.info.frames}, ${game.world.players.length} playing. Share this page's address.`);
  }, 100);
  const reason = await room.closed;
  clearInterval(caption);
  say(`Closed: ${reason}. Reload to play again.`);
}

say("Joining…");
play().catch((error: unknown) => say(`${(error as Error).message} Reload to try again.`));
