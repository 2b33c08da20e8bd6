// What a player sends. It holds until their next input, so only changes are sent.
import type { Fixed } from "tickrelay";

export interface Input {
  /** In turns. */
  course: Fixed;
  boost: boolean;
}

export function encodeInput({ course, boost }: Input): Uint8Array {
  return Uint8Array.of(course >> 8, Number(boost));
}

/** Another player may send any bytes at all, and every client must make the same of them. */
export function decodeInput([course = 0, boost = 0]: Uint8Array): Input {
  return { course: course << 8, boost: boost !== 0 };
}
