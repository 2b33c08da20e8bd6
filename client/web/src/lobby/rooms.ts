/** The lobby's rooms. A room's name is LOBBY:CODE:MODE, so the fleet itself knows all that there is to know. */

import type { Fleet, Metadata, Pings, RoomDetails, RoomSettings, Seat, TicketReply } from "../backend/index.js";
import type { LobbySeat } from "../wire/lobby.js";
import { newCode } from "./codes.js";
import { Refusal } from "./request.js";

/** A kind of room. */
export interface Mode extends RoomSettings {
  max_players: number;
  /** The room's. */
  metadata?: Metadata;
  max_ping_ms?: number;
}

export interface SeatRequest {
  player: string;
  metadata?: Metadata;
}

/** A page joins at once, so a ticket that is not used should soon make way. */
const DEFAULTS: RoomSettings = { ticket_ttl_s: 30 };

const isHeld = ({ state }: Seat) => state !== "left";

export function modeOf({ room }: { room: string }): string {
  return room.split(":")[2];
}

function seatOf(reply: TicketReply, resumed: boolean): LobbySeat {
  const { ticket, room, instance } = reply;
  return { ticket, code: room.split(":")[1], mode: modeOf(reply), instance, resumed };
}

export class Rooms {
  constructor(
    private readonly fleet: Fleet, private readonly lobby: string, private readonly modes: Map<string, Mode>,
  ) {}

  async find(code: string): Promise<RoomDetails> {
    const start = `${this.lobby}:${code}:`;
    const room = (await this.fleet.list({ after: start, limit: 1 })).rooms.at(0)?.room;
    if (!room?.startsWith(start)) throw new Refusal("That match is over, or the code is wrong.", "no_such_room");
    return this.fleet.get({ room });
  }

  /** Repeating it does no harm. */
  async open(code: string, mode: string): Promise<RoomDetails> {
    const room = `${this.lobby}:${code}:${mode}`;
    const settings = { ...this.settingsOf(mode), max_ping_ms: undefined };
    await this.fleet.create({ ...settings, room, players: [] });
    return this.fleet.get({ room });
  }

  async enter({ room, instance, state, seats, settings }: RoomDetails, request: SeatRequest): Promise<LobbySeat> {
    const own = seats.filter(({ player }) => player === request.player);
    const resumed = own.some(isHeld);
    const wasKicked = own.some(({ reason }) => reason === "kicked");
    if (!resumed && wasKicked) throw new Refusal("You were removed from this match.");
    if (!resumed && state !== "waiting" && !settings.drop_in) throw new Refusal("That match has started.", "started");
    return seatOf(await this.fleet.ticket({ room, instance, ...request }), resumed);
  }

  async match(mode: string, key: string, request: SeatRequest, pings?: Pings): Promise<LobbySeat> {
    const { metadata, ...settings } = this.settingsOf(mode);
    const room = `${this.lobby}:${newCode()}:${mode}`;
    return seatOf(await this.fleet.join({
      ...settings, ...request, key: `${this.lobby}:${mode}:${key}`, pings, room, room_metadata: metadata,
    }), false);
  }

  /** It is for the player in the lowest seat, who at first is the one who made the room. */
  async start({ room, instance, seats }: RoomDetails, player: string): Promise<void> {
    if (seats.find(isHeld)?.player !== player) throw new Refusal("Only the room's first player can start the match.");
    await this.fleet.start({ room, instance });
  }

  private settingsOf(name: string): Mode {
    const mode = this.modes.get(name);
    if (!mode) throw new Refusal(`mode: the lobby has none named "${name}".`, "invalid");
    return { ...DEFAULTS, ...mode };
  }
}
