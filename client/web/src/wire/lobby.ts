/** What a page and a lobby say to each other, as JSON in a POST and its answer. */

export interface LobbyRequest {
  action: "create" | "code" | "quick" | "rematch" | "start" | "check";
  /** The page's own secret, from which an anonymous player's name is made. */
  token: string;
  mode?: string;
  code?: string;
  key?: string;
  pings?: Record<string, number>;
  metadata?: string;
  /** For a rematch: the last match's. */
  instance?: string;
}

export interface LobbySeat {
  ticket: string;
  code: string;
  mode: string;
  instance: string;
  /** The player held this seat already. */
  resumed: boolean;
}

export const LOBBY_STATUSES = {
  invalid: 400, not_allowed: 403, no_such_room: 404, full: 409, started: 409, rate_limited: 429, unavailable: 503,
} as const;

export type LobbyErrorCode = keyof typeof LOBBY_STATUSES;

/** The message is fit to show to a player. */
export interface LobbyRefusal {
  error: LobbyErrorCode;
  message: string;
}
