/** A page's way into a match: it asks the game's lobby for a ticket, joins, and keeps the seat across a reload. */

import { base64urlnopad } from "@scure/base";
import { join, type JoinOptions } from "./join.js";
import { askLobby, codeInAddress, linkTo, showCodeInAddress, useStorage } from "./os/page.js";
import { after, defaultRandom } from "./os/platform.js";
import type { Room } from "./room.js";
import { TickrelayError } from "./wire/errors.js";
import type { LobbyRequest, LobbySeat } from "./wire/lobby.js";

export interface LobbyJoinOptions extends JoinOptions {
  /** The lobby's. The default is "/lobby". */
  url?: string;
  /** One of the lobby's. The default is its first. */
  mode?: string;
  /** A room's, as a player typed it. The default is the `room` in the page's address. */
  code?: string;
  /** Without a code: play with others who ask for the same mode and `key`, and not in a new room. */
  quick?: boolean;
  key?: string;
  /** Round trips in milliseconds, by region. */
  pings?: Record<string, number>;
  /** What the others are told of this player, such as a nickname. Up to 256 bytes. */
  metadata?: string;
  /** False leaves the page's address alone, and takes no code from it. */
  addressBar?: boolean;
  /** More options for `fetch`, such as `headers` or `credentials`, for the lobby's `authenticate`. */
  request?: { headers?: Record<string, string>; credentials?: "include" };
}

export interface Match {
  readonly room: Room;
  /** For friends to type, or to follow. There is no link outside a page. */
  readonly code: string;
  readonly link: string | undefined;
  /** This tab had a seat, which was gone. */
  readonly seatLost: boolean;
  /** Starts without waiting for more players. It is for the player in the lowest seat. */
  start(): Promise<void>;
  /** Leaves this room, and goes to a new one, which is the same for all its players. */
  rematch(): Promise<Match>;
}

interface Saved {
  token: string;
  /** `asked` is the call that gets this seat again without its code. */
  seat?: LobbySeat & { asked?: string };
}

const TOKEN_BYTES = 18;
/** Longer than a lobby waits for the fleet. */
const TIMEOUT_MS = 12_000;
/** For a request that the page can do without. */
const SHORT_TIMEOUT_MS = 2500;
const CHECK_EVERY_MS = 2000;

const hasCode = (error: unknown, ...codes: string[]) => error instanceof TickrelayError && codes.includes(error.code);

class LobbyClient {
  private readonly url: string;
  private readonly saved: Saved;
  private readonly usesAddress: boolean;

  constructor(private readonly options: LobbyJoinOptions, private readonly joinRoom: typeof join) {
    this.url = options.url ?? "/lobby";
    this.usesAddress = options.addressBar ?? true;
    this.saved = useStorage((storage) => JSON.parse(storage.getItem(this.storageKey) ?? "null") as Saved | null)
      ?? { token: base64urlnopad.encode((options.random ?? defaultRandom)(TOKEN_BYTES)) };
    this.save(this.saved.seat);
  }

  async join(): Promise<Match> {
    const { mode, quick = false, key, pings } = this.options;
    const code = this.options.code ?? (this.usesAddress ? codeInAddress() : undefined);
    const showsCode = this.usesAddress && (code !== undefined || !quick);
    const asked = showsCode || code !== undefined ? undefined : JSON.stringify([mode, quick, key]);
    const before = this.saved.seat;
    const hadSeat = before !== undefined
      && (code === undefined ? !!asked && before.asked === asked : before.code === code);
    let seat;
    try {
      if (hadSeat) seat = await this.resume(before);
      else if (code !== undefined) seat = await this.ask<LobbySeat>({ action: "code", code });
    } catch (error) {
      if (!hasCode(error, "no_such_room", "started", "full", "not_allowed", "invalid")) throw error;
      if (hadSeat) this.save(undefined);
      // So that a reload starts afresh.
      if (showsCode && hasCode(error, "no_such_room", "invalid")) showCodeInAddress(undefined);
      if (code !== undefined) throw error;
    }
    seat ??= await this.ask<LobbySeat>(quick ? { action: "quick", mode, key, pings } : { action: "create", mode });
    return this.enter({ ...seat, asked }, showsCode, hadSeat && !seat.resumed);
  }

  /** A new ticket knows where the room is now, but the old one will do while the lobby is away. */
  private async resume(seat: LobbySeat): Promise<LobbySeat> {
    try {
      return await this.ask({ action: "code", code: seat.code }, SHORT_TIMEOUT_MS);
    } catch (error) {
      if (!hasCode(error, "unavailable", "rate_limited")) throw error;
      return { ...seat, resumed: true };
    }
  }

  private async enter(seat: NonNullable<Saved["seat"]>, showsCode: boolean, seatLost: boolean): Promise<Match> {
    const { code, mode, instance, asked } = seat;
    this.save(seat);
    if (showsCode) showCodeInAddress(code);
    const room = await this.joinRoom(seat.ticket, this.options);
    void room.closed.then((reason) => {
      const isKept = reason === "none" || reason === "unreachable";
      if (!isKept && this.saved.seat === seat) this.save(undefined);
    });
    this.watch(room, code);
    return {
      room, code, link: linkTo(code), seatLost,
      start: () => this.ask({ action: "start", code }).then(() => undefined),
      rematch: async () => {
        const next = await this.ask<LobbySeat>({ action: "rematch", mode, instance });
        void room.leave();
        return this.enter({ ...next, asked }, showsCode, false);
      },
    };
  }

  /** A fleet that has started afresh has another key, and can't tell the client that its room is gone. */
  private watch(room: Room, code: string): void {
    let wasGone = false;
    let cancel = () => {};
    const isSilent = () => room.status === "reconnecting";
    const check = async () => {
      const isGone = isSilent() && await this.ask({ action: "check", code }, SHORT_TIMEOUT_MS)
        .then(() => false, (error: unknown) => hasCode(error, "no_such_room"));
      // Twice, since Redis may just have lost its list of rooms.
      if (isGone && wasGone && isSilent()) room.disconnectFor("no_such_room");
      wasGone = isGone;
      if (room.status !== "closed") cancel = after(CHECK_EVERY_MS, () => void check());
    };
    void check();
    void room.closed.then(() => cancel());
  }

  private ask<Answer>(request: Omit<LobbyRequest, "token">, timeoutMs = TIMEOUT_MS): Promise<Answer> {
    const { metadata, request: init } = this.options;
    return askLobby(this.url, { ...request, token: this.saved.token, metadata }, timeoutMs, init);
  }

  private get storageKey(): string {
    return `tickrelay ${this.url}`;
  }

  private save(seat: Saved["seat"]): void {
    this.saved.seat = seat;
    useStorage((storage) => storage.setItem(this.storageKey, JSON.stringify(this.saved)));
  }
}

/** For a platform that has a `join` of its own. */
export function joinLobbyWith(joinRoom: typeof join, options: LobbyJoinOptions): Promise<Match> {
  return Promise.resolve().then(() => new LobbyClient(options, joinRoom).join());
}

/** Joins the room whose code is in the page's address, or else makes one and puts its code there. */
export function joinLobby(options: LobbyJoinOptions = {}): Promise<Match> {
  return joinLobbyWith(join, options);
}
