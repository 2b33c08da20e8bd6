import type { Reason } from "./names.js";

/** A `Reason` is why a join failed. The others are mistakes in a call. */
export type ErrorCode =
  | Reason
  | "bad_ticket"
  | "bad_replay"
  | "too_new"
  | "unsupported"
  | "no_listener"
  | "full"
  | "too_large"
  | "too_far_ahead"
  | "not_joined"
  | "not_allowed"
  | "invalid"
  | "no_such_entity"
  | "exists"
  | "out_of_sync"
  | "started"
  | "rate_limited"
  | "unavailable";

/** Programs look at `code`; `message` is for people. */
export class TickrelayError extends Error {
  override readonly name = "TickrelayError";

  constructor(readonly code: ErrorCode, message: string) {
    super(message);
  }
}

/** For the package's own invariants, which neither a datagram nor a game's call can break. */
export function assert(condition: boolean): void {
  if (!condition) throw new Error("an assertion failed in the tickrelay package");
}
