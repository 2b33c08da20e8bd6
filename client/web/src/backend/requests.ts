/** What the Redis API's requests take. docs/reference/redis-api.md and room-settings.md have the meanings. */

export type Role = "player" | "spectator" | "authority";

/** A string, or any JSON value, which clients get as its compact text. */
export type Metadata = unknown;

/** Round trips in milliseconds, by region. */
export type Pings = Record<string, number>;

export interface RoomSettings {
  tick_hz?: number;
  spare_seats?: number;
  max_players?: number;
  min_players?: number;
  auto_start?: boolean;
  drop_in?: boolean;
  close_on_results?: boolean;
  start_timeout_ms?: number;
  load_timeout_ms?: number;
  ticket_ttl_s?: number;
  away_after_ms?: number;
  grace_ms?: number;
  empty_timeout_ms?: number;
  time_limit_s?: number;
  late?: "next" | "drop";
  wait_ms?: number;
  previews?: boolean;
  spectator_delay_ms?: number;
  history_kb?: number;
  snapshot_kb?: number;
  snapshot_interval_ms?: number;
  hash_interval?: number;
  input_bytes_per_s?: number;
  repeat_bytes_per_s?: number;
  catch_up_kbps?: number;
  encrypt?: boolean;
  replay?: boolean;
  mode?: "lockstep" | "state";
  held_kinds?: number[];
  mail_queue_kb?: number;
  mail_bytes_per_s?: number;
  direct?: boolean;
  entities?: number;
  entities_per_seat?: number;
  view_bytes_per_s?: number;
  speed_slack_ms?: number;
  host?: boolean;
  host_timeout_ms?: number;
  host_rotate_s?: number;
  schema?: object;
  region?: string | string[];
  labels?: string | string[] | Record<string, string>;
}

export interface AnyRequest {
  /** Give your own to make a request act once across a restart of your program, too. */
  request_id?: string;
}

export interface CreateRequest extends AnyRequest, RoomSettings {
  room: string;
  players: (string | { name: string; role?: Role; metadata?: Metadata; pings?: Pings })[];
  metadata?: Metadata;
  key?: string;
}

export interface JoinRequest extends AnyRequest, RoomSettings {
  key: string;
  player: string;
  max_players: number;
  metadata?: Metadata;
  pings?: Pings;
  max_ping_ms?: number;
  /** These two, like the settings, are for a room that it has to create. */
  room?: string;
  room_metadata?: Metadata;
}

export interface RoomRequest extends AnyRequest {
  room: string;
  instance?: string;
}

export interface PlayerRequest extends RoomRequest {
  player: string;
}

export interface TicketRequest extends PlayerRequest {
  role?: Role;
  metadata?: Metadata;
  replaces?: string;
}

export interface ListRequest extends AnyRequest {
  after?: string;
  limit?: number;
}

export interface FindRequest extends AnyRequest {
  /** The whole name. Case and surrounding space do not count. */
  player: string;
}

export interface NodeRequest extends AnyRequest {
  node: string;
}

export interface DrainRequest extends NodeRequest {
  wait?: boolean;
}
