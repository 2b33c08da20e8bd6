/** What a frame holds. Every client gets the same entries in the same frames. */

import { Malformed, Reader } from "./bytes.js";
import { type Reason, reasonOf, type Role, roleOf } from "./names.js";
import { decodeText } from "./text.js";

export interface Input {
  type: "input";
  seat: number;
  /** Counts the seat's inputs, and wraps at 65,536. */
  sequence: number;
  data: Uint8Array;
}

export type Entry =
  | Input
  /** First in frame 0. */
  | { type: "start"; seed: Uint8Array; metadata: Uint8Array }
  /** A seat was given out. */
  | { type: "seat"; seat: number; role: Role; name: string; metadata: Uint8Array }
  /** For the first time, or back from away. */
  | { type: "joined"; seat: number }
  /** Silent, and may come back. */
  | { type: "away"; seat: number }
  /** For good. */
  | { type: "left"; seat: number; reason: Reason }
  /** Late, in a room that drops late inputs. */
  | { type: "inputDropped"; seat: number; sequence: number }
  | { type: "paused" }
  | { type: "resumed" }
  /** This is the last frame. */
  | { type: "end"; reason: Reason }
  /** After simulating this frame, call `offerSnapshot()`. */
  | { type: "snapshotWanted" }
  /** The library uploads the snapshot if the seat is ours. */
  | { type: "snapshotDonor"; seat: number; frame: number }
  /** `reload()` now starts from there. */
  | { type: "snapshotKept"; frame: number }
  /** The hashes of `seats` lost the vote, or tied. Call `sendLog()`. */
  | { type: "desync"; frame: number; tie: boolean; seats: number[] };

/** Actors are the seats that send inputs: players and authorities. */
export const ACTORS_MAX = 136;
const FIRST_RELAY_KIND = 192;

export function readEntry(kind: number, body: Reader): Entry | undefined {
  if (kind < FIRST_RELAY_KIND) return { type: "input", seat: kind, sequence: body.u16(), data: body.rest().slice() };
  switch (kind) {
    case 192: return { type: "start", seed: body.bytes(16).slice(), metadata: body.sized().slice() };
    case 193: return {
      type: "seat", seat: body.u16(), role: roleOf(body.u8()), name: decodeText(body.sized()),
      metadata: body.sized().slice(),
    };
    case 194: return { type: "joined", seat: body.u16() };
    case 195: return { type: "away", seat: body.u16() };
    case 196: return { type: "left", seat: body.u16(), reason: reasonOf(body.u8()) };
    case 197: return { type: "inputDropped", seat: body.u16(), sequence: body.u16() };
    case 198: return { type: "paused" };
    case 199: return { type: "resumed" };
    case 200: return { type: "end", reason: reasonOf(body.u8()) };
    case 201: return { type: "snapshotWanted" };
    case 202: return { type: "snapshotDonor", seat: body.u16(), frame: body.u32() };
    case 203: return { type: "snapshotKept", frame: body.u32() };
    case 204: return { type: "desync", frame: body.u32(), tie: body.u8() !== 0, seats: Array.from(body.sized()) };
    default: return undefined;
  }
}

/** Each entry's bytes have a buffer of their own, so `new DataView(entry.data.buffer)` is right. */
export function* readEntries(bytes: Uint8Array): Generator<Entry> {
  for (const { kind, body } of new Reader(bytes).parts()) {
    const entry = readEntry(kind, new Reader(body));
    if (entry) yield entry;
  }
}

/** Those before the first that is cut off, which is what the C library gives its game. */
export function readWholeEntries(bytes: Uint8Array): Entry[] {
  const entries = [];
  try {
    for (const entry of readEntries(bytes)) entries.push(entry);
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
  }
  return entries;
}
