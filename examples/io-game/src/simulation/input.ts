// What a player sends each tick. Zeros, which a session gives at first, mean "fly on".
import type { Fixed } from "tickrelay";

export const INPUT_BYTES = 2;
const STEERS = 1;
const BOOSTS = 2;
const HEARTBEAT_SHIFT = 2;
const HEARTBEATS = 63;
/** Each change costs the others a rollback, so it is slow, and the same for all. */
const HEARTBEAT_FRAMES = 8;

export interface Input {
  /** In turns. Without one, the comet keeps its own. */
  course?: Fixed;
  boost: boolean;
}

export function encodeInput({ course, boost }: Input, frame: number): Uint8Array {
  const heartbeat = 1 + Math.floor(frame / HEARTBEAT_FRAMES) % HEARTBEATS;
  const flags = (course === undefined ? 0 : STEERS) | (boost ? BOOSTS : 0);
  return Uint8Array.of((course ?? 0) >> 8, heartbeat << HEARTBEAT_SHIFT | flags);
}

/** A session repeats a silent player's last input, so only a change in this tells that they are still heard. */
export function signalOf([course, flags]: Uint8Array): number {
  return course << 8 | flags;
}

/** Another player may send any bytes at all, and every client must make the same of them. */
export function decodeInput([course, flags]: Uint8Array): Input {
  const boost = (flags & BOOSTS) !== 0;
  return flags & STEERS ? { course: course << 8, boost } : { boost };
}
