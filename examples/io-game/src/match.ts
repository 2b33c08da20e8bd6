// All the netcode: a room's frames go in, and the world that every player shares comes out.
// The page and the bots both play through it.
import { decodeText, type Entry, type Room } from "tickrelay";
import { decodeInput, encodeInput, type Input } from "./simulation/input.js";
import { arrive, goAway, leave, step, type Happening } from "./simulation/rules.js";
import { hashWorld, loadWorld, saveWorld } from "./simulation/snapshot.js";
import { cometOf, newWorld, type Comet, type World } from "./simulation/world.js";

export const HASH_INTERVAL = 15;

export interface Player {
  /** Asked once a frame, while the player's comet is in flight. */
  steer(world: World, me: Comet): Input;
  /** Told of each frame but those that are only caught up on. */
  watch?(world: World, happenings: Happening[]): void;
}

export class Match {
  world?: World;
  checked?: { frame: number; hash: bigint };
  desyncs = 0;
  private readonly names = new Map<number, string>();
  private outOfStep = false;

  constructor(readonly room: Room, private readonly player: Player) {
    room.on("forked", () => (this.world = undefined));
    room.on("snapshot", ({ state, entries }) => {
      this.world = loadWorld(state);
      for (const entry of entries) this.note(entry);
    });
    room.on("frame", ({ number, entries }) => this.simulate(number, entries));
  }

  nameOf(seat: number): string {
    return this.names.get(seat) ?? "";
  }

  private simulate(frame: number, entries: readonly Entry[]): void {
    for (const entry of entries) if (entry.type === "start") this.world = newWorld(entry.seed);
    const { world, room } = this;
    if (!world) return;

    world.frame = frame;
    for (const entry of entries) apply(world, entry);
    const happenings = step(world);

    if (frame % HASH_INTERVAL === 0) {
      this.checked = { frame, hash: hashWorld(world) };
      room.reportHash(frame, this.checked.hash);
    }
    if (entries.some(({ type }) => type === "snapshotWanted")) room.offerSnapshot(frame, saveWorld(world));
    for (const entry of entries) this.note(entry);
    if (room.status === "live") {
      this.player.watch?.(world, happenings);
      this.sendInput(world);
    }
  }

  /** What is not part of the world: names, and whether this client agrees with the others. */
  private note(entry: Entry): void {
    if (entry.type === "seat") {
      this.names.set(entry.seat, decodeText(entry.metadata));
    } else if (entry.type === "desync") {
      this.desyncs++;
      this.outOfStep ||= entry.seats.includes(this.room.seat);
    } else if (entry.type === "snapshotKept" && this.outOfStep) {
      this.outOfStep = false;
      this.room.reload();
    }
  }

  private sendInput(world: World): void {
    const me = cometOf(world, this.room.seat);
    if (!me?.tail.length) return;
    const bytes = encodeInput(this.player.steer(world, me));
    const inForce = encodeInput(me);
    if (bytes.some((byte, i) => byte !== inForce[i])) this.room.sendInput(bytes);
  }
}

function apply(world: World, entry: Entry): void {
  if (entry.type === "joined") arrive(world, entry.seat);
  else if (entry.type === "away") goAway(world, entry.seat);
  else if (entry.type === "left") leave(world, entry.seat);
  else if (entry.type === "input") Object.assign(cometOf(world, entry.seat) ?? {}, decodeInput(entry.data));
}
