/** A player that runs for the coin. With --cheat it gives itself points after a second, and so desyncs. */
import { type ConfirmedFrame, join, joinLobby, type Room, Session, type Step } from "tickrelay";
import { DOWN, LEFT, type Point, RIGHT, UP } from "./board.js";
import { DesyncLog } from "./desyncs.js";
import { Coins } from "./game.js";
import { type Player, REACH } from "./world.js";

const UPDATE_MS = 10;

function towards(from: Point, to: Point): number {
  const pick = (gap: number, less: number, more: number) => Math.abs(gap) < REACH / 2 ? 0 : gap < 0 ? less : more;
  return pick(to.x - from.x, LEFT, RIGHT) | pick(to.y - from.y, UP, DOWN);
}

class Bot extends Coins {
  readonly session: Session;
  private readonly log: DesyncLog;

  constructor(private readonly room: Room, private readonly cheats: boolean) {
    super(() => (this.me ? towards(this.me, this.world.coin) : 0));
    this.log = new DesyncLog(room);
    this.session = new Session(room, this, { maxPrediction: 8 });
  }

  private get me(): Player | undefined {
    return this.world.players.find(({ seat }) => seat === this.room.seat);
  }

  override step(step: Step): void {
    super.step(step);
    if (this.cheats && this.me && step.frame === this.room.tickHz) this.me.score += 100;
  }

  confirm(frame: ConfirmedFrame): void {
    const { number, entries } = frame;
    this.log.add(frame, this.session.confirmedState);
    if (number > 0 && entries.some(({ type }) => type === "start")) {
      console.log(`loaded the snapshot of frame ${number}`);
    }
    if (this.room.status !== "live") return;
    for (const entry of entries) if (entry.type === "desync") console.log(`desync at frame ${entry.frame}`);
    const scores = this.world.players.map(({ score }) => score);
    if (number % this.room.tickHz === 0) console.log(`frame ${number}, scores ${scores.join()}`);
  }
}

async function follow(link: URL): Promise<Room> {
  const { room } = await joinLobby({ url: `${link.origin}/lobby`, code: link.searchParams.get("room") ?? "" });
  return room;
}

async function play(linkOrTicket: string, cheats: boolean): Promise<void> {
  const room = await (linkOrTicket.startsWith("http") ? follow(new URL(linkOrTicket)) : join(linkOrTicket));
  const { session } = new Bot(room, cheats);
  const timer = setInterval(() => session.update(), UPDATE_MS);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void room.leave());
  console.log(`closed: ${await room.closed}`);
  clearInterval(timer);
}

play(process.argv[2] ?? "", process.argv[3] === "--cheat").catch((error: unknown) => {
  console.error(`${String(error)}\nUsage: node dist/bot.js LINK|TICKET [--cheat]`);
  process.exitCode = 1;
});
