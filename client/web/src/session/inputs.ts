/** From the log's inputs, any number a frame and of any size, to exactly one for each player. */

import { concat, equal, NO_BYTES } from "../wire/bytes.js";
import { ACTORS_MAX, type Entry } from "../wire/entries.js";
import { TickrelayError } from "../wire/errors.js";

/** Inputs further ahead of the confirmed frames are not kept. */
export const EARLY_FRAMES = 256;
/** The others are the session's business, and must not cause a rollback. */
const FOR_STEPS = new Set<Entry["type"]>(["start", "seat", "joined", "away", "left", "paused", "resumed", "end"]);

/** By seat, with holes for those who are not there. It is never changed. */
export type InputSet = readonly Uint8Array[];

export function areEqual(a: InputSet, b: InputSet): boolean {
  return a.every((input, seat) => equal(input, b[seat]));
}

export class Inputs {
  /** As of the newest confirmed frame. Each stands until its player gives another. */
  standing: InputSet = [];
  /** Known before their frames: this player's own, and previews. By frame, and then by seat. */
  private readonly early = new Map<number, Map<number, { data: Uint8Array; sequence?: number }>>();

  constructor(private readonly size: number) {}

  /** Applies a confirmed frame, and gives the entries that its step gets. */
  takeFrame(frame: number, entries: Entry[]): Entry[] {
    const standing = this.standing.slice();
    for (const entry of entries) {
      if (!("seat" in entry) || entry.seat >= ACTORS_MAX) continue;
      const isThere = entry.seat in standing;
      if (entry.type === "input" && isThere) standing[entry.seat] = this.fit(entry.data);
      if (entry.type === (isThere ? "away" : "joined")) standing[entry.seat] = this.fit(NO_BYTES);
      if (entry.type === "left") Reflect.deleteProperty(standing, entry.seat);
    }
    this.standing = standing;
    this.early.delete(frame);
    return entries.filter(({ type }) => FOR_STEPS.has(type));
  }

  noteEarly(frame: number, seat: number, data: Uint8Array, sequence?: number): void {
    const inputs = this.early.get(frame) ?? new Map<number, { data: Uint8Array; sequence?: number }>();
    this.early.set(frame, inputs.set(seat, { data: this.fit(data), sequence }));
  }

  /** Of this player's own input for the frame. */
  earlySequence(frame: number, seat: number): number | undefined {
    return this.early.get(frame)?.get(seat)?.sequence;
  }

  predict(frame: number, before: InputSet): InputSet {
    return before.map((input, seat) => this.early.get(frame)?.get(seat)?.data ?? input);
  }

  /** A snapshot is the game's state, each player's seat and standing input, and their number. */
  snapshotOf(state: Uint8Array): Uint8Array {
    const players = this.standing.flatMap((input, seat) => [concat(Uint8Array.of(seat), input)]);
    return concat(state, ...players, Uint8Array.of(players.length));
  }

  /** Gives the game's state. `frame` is the first after it. */
  takeSnapshot(frame: number, snapshot: Uint8Array): Uint8Array {
    const end = snapshot.length - 1 - snapshot[snapshot.length - 1] * (1 + this.size);
    if (!(end >= 0)) throw new TickrelayError("invalid", "the room's snapshot is not a session's with this inputBytes");
    const standing = [];
    for (let at = end; at < snapshot.length - 1; at += 1 + this.size) {
      if (snapshot[at] >= ACTORS_MAX) throw new TickrelayError("invalid", "the room's snapshot names no player's seat");
      standing[snapshot[at]] = snapshot.slice(at + 1, at + 1 + this.size);
    }
    this.standing = standing;
    for (const earlier of Array.from(this.early.keys())) if (earlier < frame) this.early.delete(earlier);
    return snapshot.slice(0, end);
  }

  private fit(data: Uint8Array): Uint8Array {
    const fitted = new Uint8Array(this.size);
    fitted.set(data.subarray(0, this.size));
    return fitted;
  }
}
