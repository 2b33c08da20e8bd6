// What a player sends each tick. Zeros, which a session gives at first, mean "fly on".
import type { Fixed } from "tickrelay";

export const INPUT_BYTES = 2;
const STEERS = 1;
const BOOSTS = 2;

export interface Input {
  /** In turns. Without one, the comet keeps its own. */
  course?: Fixed;
  boost: boolean;
}

export function encodeInput({ course, boost }: Input): Uint8Array {
  return Uint8Array.of((course ?? 0) >> 8, (course === undefined ? 0 : STEERS) | (boost ? BOOSTS : 0));
}

/** Another player may send any bytes at all, and every client must make the same of them. */
export function decodeInput([course, flags]: Uint8Array): Input {
  const boost = (flags & BOOSTS) !== 0;
  return flags & STEERS ? { course: course << 8, boost } : { boost };
}
