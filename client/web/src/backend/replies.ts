/** What the Redis API answers. Later releases may add members. */

import type { Role, RoomSettings } from "./requests.js";

/** Text, or bytes that are not UTF-8. */
export type Opaque = string | { hex: string };

export interface RoomReply {
  room: string;
  node: string;
  instance: string;
  /** `list` also shows rooms that are `placing`, or between nodes. */
  state: "waiting" | "running" | "paused" | "closing" | "closed" | "placing" | "adopting" | "orphaned";
}

export interface CreateReply extends RoomReply {
  tickets: Record<string, string>;
}

export interface TicketReply extends RoomReply {
  player: string;
  seat: number;
  role: Role;
  ticket: string;
}

export interface RoomSummary extends RoomReply {
  mode: "lockstep" | "state";
  tick_hz: number;
  epoch: number;
  standby: string | null;
  created_unix_ms: number;
  free_seats: number;
  key: string | null;
  metadata: Opaque | null;
}

export interface Seat {
  seat: number;
  player: string;
  role: Role;
  state: "reserved" | "connected" | "away" | "left";
  reason?: string;
  ever_joined: boolean;
  awaited: boolean;
  desynced: boolean;
  quality: Record<"loss_up" | "loss_down" | "rtt_ms" | "jitter_ms" | "stalls" | "reconnects" | "roams", number>
    & Record<"recent_loss_up" | "recent_loss_down", number | null>;
}

export interface ReplayInfo {
  path: string | null;
  complete: boolean;
  [member: string]: unknown;
}

export interface RoomDetails extends RoomSummary {
  players: number;
  frames: number;
  desyncs: number;
  settings: RoomSettings;
  seats: Seat[];
  replay: ReplayInfo | null;
}

export interface ListReply {
  total: number;
  next: string | null;
  rooms: RoomSummary[];
}

export interface FindReply {
  seats: (Pick<Seat, "player" | "seat" | "role" | "state"> & Pick<RoomReply, "room" | "node">)[];
  /** Nodes whose rooms were not searched. */
  unanswered: string[];
}

export interface FleetNode {
  node: string;
  state: string;
  takes_rooms: boolean;
  region: string | null;
  labels: string[];
  addresses: string[];
  gateway_url: string | null;
  load: number;
  rooms: number;
  players: number;
  drain: { phase: "moving" | "stuck" | "empty"; rooms: number; stuck: number } | null;
  [member: string]: unknown;
}

export interface NodesReply {
  nodes: FleetNode[];
  survives_node_loss: boolean;
}

export interface DrainReply {
  node: string;
  draining: boolean;
  rooms?: number;
  stuck?: number;
}
