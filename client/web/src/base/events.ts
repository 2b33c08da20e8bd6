/** What a room tells its game. */

import type { Entry, Input } from "../wire/entries.js";
import type { Channel, Fault, Reason, Role } from "../wire/names.js";

export interface Frame {
  number: number;
  entries: Entry[];
  /** Those of the entries that are inputs. */
  inputs: Input[];
  /** Of the log so far. Save it with the game's state, to `resume` from there. */
  fingerprint: string;
}

export interface Snapshot {
  /** The state is as it was after this frame. */
  frame: number;
  state: Uint8Array;
  /** The `start`, `seat`, `joined` and `away` entries that describe the room at that point. */
  entries: Entry[];
  fingerprint: string;
}

/** Another player's input that is not sealed yet. Only its frame confirms it. */
export interface Preview {
  seat: number;
  frame: number;
  data: Uint8Array;
}

export interface RosterSeat {
  seat: number;
  role: Role;
  name: string;
  metadata: Uint8Array;
  /** `absent` until it first joins. */
  presence: "absent" | "loading" | "ready" | "away";
}

/** The room as a game that loads is shown it, before any frame. */
export interface Roster {
  seed: Uint8Array;
  metadata: Uint8Array;
  seats: RosterSeat[];
}

export interface Message {
  /** The sender. */
  seat: number;
  channel: Channel;
  kind: number;
  data: Uint8Array;
  /** Only for an authority, when the message waits for its verdict: give it to `messages.judge()`. */
  held?: number;
}

export interface ChannelEvents {
  message: Message;
  /** Reliable messages to or from this client may be missing, as after a relay's crash. */
  messagesLost: object;
}

export type ChannelEvent = ({ type: "message" } & Message) | { type: "messagesLost" };

/** Of a state room. None comes for the game's own calls. */
export interface StateEvents {
  /** Once, before the others: entities can be spawned. */
  schema: object;
  /** The entity came into sight, with all its values. */
  enter: { id: number };
  /** `properties` is empty if only the owner changed. */
  change: { id: number; properties: string[] };
  /** The entity was removed, or else only went out of sight. */
  leave: { id: number; removed: boolean };
  /** The relay undid a change of this client's, and the entity is back at the relay's values. */
  refused: { id: number; fault: Fault; property: string | undefined };
  /** All that is in sight is here. It comes again after a rejoin, and to an old or new host. */
  synced: object;
  /** Undefined for none. A new host is told once it holds all the state. */
  host: { seat: number | undefined };
  /** The relay crashed, and its successor is empty. This seat's entities are spawned again. */
  emptied: object;
  /** Step the simulation once. It comes in a hidden tab too. */
  tick: { tick: number };
}

export type StateEvent<Type extends keyof StateEvents = keyof StateEvents> =
  Type extends unknown ? { type: Type } & StateEvents[Type] : never;

export interface RoomEvents extends ChannelEvents, StateEvents {
  /** Simulate it. */
  frame: Frame;
  /** Replace the game's state. */
  snapshot: Snapshot;
  /**
   * The relay crashed, and the match went on without frames that this client was given. Throw the state
   * away. `frame` comes next: frame 0, or else after a snapshot of the one before.
   */
  forked: { frame: number };
  /** While catching up, from 0 to 1. It ends with exactly 1, when the game is within half a second of the relay. */
  progress: { progress: number };
  /** In a room with previews. */
  preview: Preview;
  /** With `manualReady`, at each change, until the game is ready and the match has started. */
  roster: Roster;
  /** The frame is held for these seats' inputs. */
  waiting: { frame: number; seats: number[] };
  /** The relay is silent or the room is moving. Inputs are kept. */
  reconnecting: object;
  /** After the first join, and after each `reconnecting`. */
  joined: { epoch: number };
  /** Always the last event. */
  closed: { reason: Reason };
}

export type RoomEvent = { [Type in keyof RoomEvents]: { type: Type } & RoomEvents[Type] }[keyof RoomEvents];
