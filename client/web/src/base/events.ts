/** What a room tells its game. */

import type { MailEvents } from "../messages/headers.js";
import type { StateEvents } from "../state/events.js";
import type { Entry, Input } from "../wire/entries.js";
import type { Reason } from "../wire/names.js";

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

export interface RoomEvents extends MailEvents, StateEvents {
  /** Simulate it. */
  frame: Frame;
  /** Replace the game's state. */
  snapshot: Snapshot;
  /**
   * The relay crashed, and the match went on without frames that this client was given. Throw the state
   * away. `frame` comes next: frame 0, or else after a snapshot of the one before.
   */
  forked: { frame: number };
  /** While catching up, from 0 to 1. It ends with exactly 1, when the game has the present frame. */
  progress: { progress: number };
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
