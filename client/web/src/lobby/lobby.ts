/** Gives pages their tickets. It keeps nothing itself, so any number can serve one game. */

import { createHash } from "node:crypto";
import type { RequestListener } from "node:http";
import { type ClientAddress, createRequestListener } from "@remix-run/node-fetch-server";
import { type Fleet, FleetError, type Metadata } from "../backend/index.js";
import { LOBBY_STATUSES, type LobbyRefusal, type LobbyRequest } from "../wire/lobby.js";
import { newCode, rematchCode } from "./codes.js";
import { clientAddress, countRequest, networkOf } from "./rate-limit.js";
import { isKey, readRequest, Refusal } from "./request.js";
import { type Mode, modeOf, Rooms } from "./rooms.js";

/** What the game says of a player. What it leaves out is the page's to say, except for the name. */
export interface Player {
  /** Unique in the game. Without one, the player is anonymous. */
  name?: string;
  metadata?: Metadata;
  /** For a quick match, such as a band of skill. */
  key?: string;
}

export interface LobbyOptions {
  /** By name. A page that names none gets the first. */
  modes?: Record<string, Mode>;
  /** Refuses by giving nothing, or by throwing a `Refusal`. `asked.mode` is that of the room, also for a code. */
  authenticate?: (request: Request, asked: LobbyRequest) => Player | undefined | Promise<Player | undefined>;
  /** From one address for anonymous players, and for each named one. The default is 120. */
  requestsPerMinute?: number;
  /** How many proxies are in front, each adding to X-Forwarded-For. */
  proxies?: number;
  /** Other sites whose pages may use it, such as "https://game.example". */
  origins?: string[];
  /** Keeps apart the games that share a fleet. */
  name?: string;
  /** Told of failures that are not the player's. The default is `console.error`. */
  onError?: (error: unknown) => void;
}

const DEFAULT_MODES = { default: { max_players: 8, drop_in: true } };
const GUEST = "guest-";
/** For an address, before any sign-in. Every page of a school asks every few seconds while a relay is silent. */
const LOOK_UPS_PER_REQUEST = 10;

const REFUSALS: Partial<Record<FleetError["code"], ConstructorParameters<typeof Refusal>>> = {
  not_found: ["That match is over.", "no_such_room"],
  wrong_state: ["That match is over.", "no_such_room"],
  room_full: ["That match is full.", "full"],
  no_capacity: ["Every server is full. Try again in a moment.", "full"],
};

export function checkOptions({ modes = DEFAULT_MODES, name = "lobby" }: LobbyOptions): [string, Map<string, Mode>] {
  const entries = Object.entries<Partial<Mode> | undefined>(modes);
  for (const word of [name, ...Object.keys(modes)]) {
    if (!/^[\w-]{1,16}$/.test(word)) throw new Error(`"${word}": a name is 1 to 16 letters, digits and dashes`);
  }
  for (const [mode, settings] of entries) {
    if (!settings?.max_players) throw new Error(`modes.${mode}: give its settings, with max_players`);
  }
  if (entries.length === 0) throw new Error("modes: name at least one");
  return [name, new Map(Object.entries(modes))];
}

/** Players see each other's names, so a name must not give the token away. */
function guestName(token: string): string {
  return GUEST + createHash("sha256").update(token).digest("base64url").slice(0, 22);
}

export class Lobby {
  /** For `http.createServer()`, Express and Connect. Mount it before any body parser. */
  readonly listener: RequestListener =
    createRequestListener((request: Request, { address }: ClientAddress) => this.fetch(request, address));
  private readonly name: string;
  private readonly firstMode: string;
  private readonly rooms: Rooms;

  constructor(private readonly fleet: Fleet, private readonly options: LobbyOptions = {}) {
    const [name, modes] = checkOptions(options);
    this.name = name;
    [this.firstMode] = modes.keys();
    this.rooms = new Rooms(fleet, name, modes);
  }

  /** It answers at any path. Give it the client's address, unless `proxies` is set. */
  readonly fetch = async (request: Request, address?: unknown): Promise<Response> => {
    const headers = this.headersFor(request);
    if (request.method === "OPTIONS") return new Response(null, { status: 204, headers });
    const peer = typeof address === "string" ? address : undefined;
    try {
      const network = networkOf(clientAddress(request, peer, this.options.proxies ?? 0));
      return new Response(JSON.stringify(await this.serve(request, network)), { headers });
    } catch (error) {
      const { code, message } = this.explain(error);
      const refusal: LobbyRefusal = { error: code, message };
      return new Response(JSON.stringify(refusal), { status: LOBBY_STATUSES[code], headers });
    }
  };

  private async serve(request: Request, network: string): Promise<object> {
    const { rooms } = this;
    const { authenticate = (): Player => ({}), requestsPerMinute = 120 } = this.options;
    const count = (counter: string, times = 1) =>
      countRequest(this.fleet, `${this.name}:${counter}`, times * requestsPerMinute);
    const asked = await readRequest(request);
    const { action, code, instance = "" } = asked;

    await count(`look-up:${network}`, LOOK_UPS_PER_REQUEST);
    const hasRoom = action === "code" || action === "start" || action === "check";
    const room = hasRoom ? await rooms.find(code ?? "") : undefined;
    if (action === "check") return {};

    const mode = room ? modeOf(room) : asked.mode ?? this.firstMode;
    const player = await authenticate(request, { ...asked, mode });
    if (!player) throw new Refusal("You are not signed in, or may not play this.");
    const { name, metadata = asked.metadata, key = asked.key ?? "" } = player;
    if (name?.startsWith(GUEST)) throw new Refusal(`A name may not begin with "${GUEST}".`);
    if (!isKey(key)) {
      throw new Error(`authenticate gave the key "${key}"; give up to 24 letters, digits, dots and dashes`);
    }
    await count(name === undefined ? `address:${network}` : `player:${name}`);

    const seat = { player: name ?? guestName(asked.token), metadata };
    if (action === "quick") return rooms.match(mode, key, seat, asked.pings);
    if (room && action === "start") return rooms.start(room, seat.player).then(() => ({}));
    if (room) return rooms.enter(room, seat);
    return rooms.enter(await rooms.open(action === "create" ? newCode() : rematchCode(instance, mode), mode), seat);
  }

  /** The fleet's own words may name hosts and settings, so they go only to the log. */
  private explain(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    const known = error instanceof FleetError && REFUSALS[error.code];
    if (known) return new Refusal(...known);
    (this.options.onError ?? console.error)(error);
    return new Refusal("The game's servers do not answer. Try again in a moment.", "unavailable");
  }

  private headersFor(request: Request): Record<string, string> {
    const origin = request.headers.get("origin") ?? "";
    return {
      "Content-Type": "application/json", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff",
      "Vary": "Origin",
      ...(this.options.origins?.includes(origin) && {
        "Access-Control-Allow-Origin": origin,
        "Access-Control-Allow-Credentials": "true",
        "Access-Control-Allow-Headers": request.headers.get("access-control-request-headers") ?? "",
        "Access-Control-Max-Age": "7200",
      }),
    };
  }
}
