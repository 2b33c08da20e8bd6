/** The fleet's events, from a cursor on. */

import { setTimeout as sleep } from "node:timers/promises";
import { lacksRights, type StreamReader } from "./redis.js";
import type { Opaque, ReplayInfo, Seat } from "./replies.js";
import { FleetError } from "./requester.js";
import type { Role } from "./requests.js";

interface OfPlayer {
  frame: number;
  player: string;
  seat: number;
}

interface OfPlayers {
  frame: number;
  players: string[];
  seats: number[];
}

/** After `relay_lost`, only `reason`, `created_unix_ms` and `replay` are there. */
interface Ending {
  reason: "closed" | "finished" | "everyone_left" | "nobody_joined" | "time_limit" | "relay_lost";
  created_unix_ms: number;
  replay: ReplayInfo | null;
  frames?: number;
  desyncs?: number;
  results?: Record<string, Opaque>;
  results_agree?: boolean | null;
  results_missing?: string[];
  results_differing?: string[];
  results_omitted?: number;
  never_joined?: string[];
  seats?: Seat[];
  cut_short?: true;
}

/** Later releases may add kinds, so ignore those that you don't know. */
export type FleetEvent = {
  id: string; room: string; instance: string; node: string; epoch: number; unix_ms: number;
} & (
  | { event: "created" }
  | { event: "started"; frame: number; missing: string[]; missing_seats: number[] }
  | { event: "joined" | "away" | "fork" } & OfPlayer
  | { event: "left"; reason: string } & OfPlayer
  | { event: "paused" | "resumed"; frame: number }
  | { event: "desync"; tie: boolean; logs: unknown } & OfPlayers
  | { event: "held"; held_ms: number } & OfPlayers
  | { event: "moved"; from: string; cause: "drain" | "failover" }
  | { event: "host"; frame: number; player: string | null; seat: number | null }
  | { event: "violation"; fault: string; entity: number; property: string | null; count: number } & OfPlayer
  | { event: "report"; reported: string; reported_seat: number; text: string } & OfPlayer
  | { event: "result"; player: string; seat: number; role: Role; result: Opaque }
  | { event: "closed" } & Ending
);

/** Store `cursor` once the event is dealt with, and give it as `after` when you start again. */
export type PositionedEvent = FleetEvent & { cursor: string };

export interface EventOptions {
  /** A cursor, or "0" for all that Redis has. By default only new events come. */
  after?: string;
  signal?: AbortSignal;
}

const IDS_REMEMBERED = 50_000;
const PAUSE_MS = 500;

/** Goes on through outages of Redis, and leaves out what a node publishes again. */
export async function* follow(
  reader: StreamReader, after: string, isOver: () => boolean,
): AsyncGenerator<PositionedEvent> {
  const seen = new Set<string>();
  if (!/^\d+(-\d+)?$/.test(after)) throw new FleetError("invalid_request", `after: "${after}" is not a cursor`);
  while (!isOver()) {
    const entries = await reader.read(after).catch((error: unknown) => {
      if (lacksRights(error)) throw new FleetError("forbidden", (error as Error).message);
      return sleep(PAUSE_MS, []);
    });
    for (const { id, json } of entries) {
      const event = JSON.parse(json) as FleetEvent;
      after = id;
      if (seen.has(event.id) || isOver()) continue;
      if (seen.add(event.id).size > IDS_REMEMBERED) seen.delete(seen.values().next().value as string);
      yield { ...event, cursor: id };
    }
  }
}
