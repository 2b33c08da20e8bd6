// The game as a session sees it: save, load, step, and one input a tick.
import type { Entry, Game, Step } from "tickrelay";
import { INPUT_BYTES, decodeInput, encodeInput, signalOf, type Input } from "./input.js";
import { arrive, goAway, leave, noteSignal, step, type Happening } from "./rules.js";
import { loadWorld, saveWorld } from "./snapshot.js";
import { cometOf, newWorld, type Comet, type World } from "./world.js";

export interface Player {
  /** Asked once a tick, while the player's comet is in flight. */
  steer(world: World, me: Comet): Input;
  /** Told of each step, also when a rollback repeats it, but of each happening only once. */
  watch?(world: World, happenings: Happening[]): void;
}

export class Comets implements Game {
  readonly inputBytes = INPUT_BYTES;
  /** Empty until frame 0 brings the room's seed. */
  world = newWorld(new Uint8Array(16));

  constructor(private readonly player: Player) {}

  save(): Uint8Array {
    return saveWorld(this.world);
  }

  load(state: Uint8Array): void {
    this.world = loadWorld(state);
  }

  input(frame: number, seat: number): Uint8Array {
    const me = cometOf(this.world, seat);
    return encodeInput(me?.tail.length ? this.player.steer(this.world, me) : { boost: false }, frame);
  }

  step(now: Step): void {
    for (const entry of now.entries) this.apply(entry);
    const { world } = this;
    world.frame = now.frame;
    for (const { seat, data } of now.inputs) {
      const comet = cometOf(world, seat);
      if (comet) noteSignal(world, Object.assign(comet, decodeInput(data)), signalOf(data));
    }
    const happenings = step(world);
    this.player.watch?.(world, happenings.filter((happening) => now.once(keyOf(happening))));
  }

  private apply(entry: Entry): void {
    if (entry.type === "start") this.world = newWorld(entry.seed);
    else if (entry.type === "joined") arrive(this.world, entry.seat);
    else if (entry.type === "away") goAway(this.world, entry.seat);
    else if (entry.type === "left") leave(this.world, entry.seat);
  }
}

function keyOf(happening: Happening): string {
  return happening.type === "ate" ? `ate ${happening.dust.x} ${happening.dust.y}` : `burst ${happening.seat}`;
}
