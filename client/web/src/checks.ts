/** Checks of a game's arguments, which JavaScript would otherwise round or wrap in silence. */

import { TickrelayError } from "./errors.js";

export function checkInteger(what: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new TickrelayError("invalid", `${what}: ${value} is not an integer from ${least} to ${most}`);
}

export function checkSize(what: string, size: number, most: number): void {
  if (size > most) throw new TickrelayError("too_large", `${what}: ${size} is more than ${most}`);
}
