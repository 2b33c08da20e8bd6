/** A player that runs for the coin. With --cheat it gives itself points after a second, and so desyncs. */
import { join } from "tickrelay";
import { DOWN, LEFT, type Point, RIGHT, UP } from "./board.js";
import { Match } from "./match.js";
import { REACH } from "./world.js";

function towards(from: Point, to: Point): number {
  const pick = (gap: number, less: number, more: number) => Math.abs(gap) < REACH / 2 ? 0 : gap < 0 ? less : more;
  return pick(to.x - from.x, LEFT, RIGHT) | pick(to.y - from.y, UP, DOWN);
}

async function play(ticket: string, cheats: boolean): Promise<void> {
  const room = await join(ticket);
  const match = new Match(room);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void room.leave());

  room.on("snapshot", ({ frame }) => console.log(`loaded the snapshot of frame ${frame}`));
  room.on("frame", ({ number, entries }) => {
    const { coin, players } = match.world;
    const me = players.find(({ seat }) => seat === room.seat);
    if (!me || room.status !== "live") return;
    match.steer(towards(me, coin));
    for (const entry of entries) if (entry.type === "desync") console.log(`desync at frame ${entry.frame}`);
    if (number % room.tickHz === 0) console.log(`frame ${number}, scores ${players.map(({ score }) => score).join()}`);
    if (cheats && number >= room.tickHz) {
      me.score += 100;
      cheats = false;
    }
  });
  console.log(`closed: ${await room.closed}`);
}

play(process.argv[2] ?? "", process.argv[3] === "--cheat").catch((error: unknown) => {
  console.error(`${String(error)}\nUsage: node dist/bot.js TICKET [--cheat]`);
  process.exitCode = 1;
});
