/** The names of the wire's small numbers. */

const ROLES = ["player", "spectator", "authority"] as const;

const REASONS = [
  "none", "quit", "timed_out", "kicked", "replaced", "ticket_expired", "ticket_revoked", "no_such_room",
  "history_gone", "no_such_frame", "closed", "everyone_left", "nobody_joined", "time_limit", "unreachable",
  "shutdown", "too_slow", "version_mismatch", "finished",
] as const;

export const CHANNELS = ["ordered", "unordered", "latest"] as const;
export type Channel = (typeof CHANNELS)[number];

export const FAULTS = [
  "unknown", "malformed", "forbidden", "out_of_range", "too_fast", "blocked", "deposed", "no_such_entity", "exists",
  "too_many", "taken",
] as const;

/** Why the relay refused a change to an entity. */
export type Fault = typeof FAULTS[number];

export type Role = typeof ROLES[number];

/** Why a seat was given up, a connection closed or a room ended. */
export type Reason = typeof REASONS[number] | "unknown";

export function roleOf(code: number): Role {
  return code < ROLES.length ? ROLES[code] : "spectator";
}

export function reasonOf(code: number): Reason {
  return code < REASONS.length ? REASONS[code] : "unknown";
}
