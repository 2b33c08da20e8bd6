/** Checks of what a game passes in, which may come from plain JavaScript. */

import { TickrelayError } from "../wire/errors.js";
import { encodeText } from "../wire/text.js";

/** Bytes, or text to be sent as UTF-8. */
export type Data = ArrayBufferView | ArrayBuffer | string;

export function copyOf(data: Data): Uint8Array {
  if (typeof data === "string") return encodeText(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
  // Not instanceof, since a mini-game's buffers come from another realm.
  const type = Object.prototype.toString.call(data);
  if (type === "[object ArrayBuffer]") return new Uint8Array(data).slice();
  throw new TickrelayError("invalid", `a typed array, an ArrayBuffer or a string was expected, not ${type}`);
}

export function checkFrame(frame: number): number {
  if (frame !== frame >>> 0) throw new TickrelayError("invalid", `${frame} is not a frame number`);
  return frame;
}

export function checkDuration(name: string, ms: number): number {
  if (!Number.isFinite(ms) || ms < 0) throw new TickrelayError("invalid", `${name}: ${ms} is not a duration`);
  return ms;
}

export function checkInteger(what: string, value: number, min: number, max: number): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new TickrelayError("invalid", `${what}: ${value} is not an integer from ${min} to ${max}`);
}

export function checkSize(what: string, data: Uint8Array, limit: number): void {
  if (data.length <= limit) return;
  throw new TickrelayError("too_large", `${what} has ${data.length} bytes; the most is ${limit}`);
}
