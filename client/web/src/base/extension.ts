/** How messages and entities plug into the client. Times are milliseconds on the client's clock. */

import type { RoomEvent } from "./events.js";
import type { Reader, Writer } from "../wire/bytes.js";
import type { Welcome } from "../wire/handshake.js";
import type { Link } from "../wire/link.js";
import type { SendQueue } from "./send-queue.js";

/** What an extension may use of its client. */
export interface ExtensionHost {
  readonly seat: number;
  /** As of the last call that gave the time. */
  readonly now: number;
  /** Of the latest connection, even one that has ended; undefined before the first. */
  readonly welcome: Welcome | undefined;
  /** Undefined while there is no connection. */
  readonly link: Link | undefined;
  readonly inputs: SendQueue;
  readonly reports: SendQueue;
  /** Whether the room is closed, or is being left. */
  readonly isOver: boolean;
  /** Throws `not_joined` before the first join and once leaving, and `not_allowed` for a spectator. */
  checkMaySend(): void;
  wantsTicks(): boolean;
  /** Whether the game is in a page that is not shown. */
  isHidden(): boolean;
  /** Call it when the game has queued something, since a deadline may have moved. */
  wake(): void;
}

export interface Arrival {
  /** Whether no later packet came before it. */
  newest: boolean;
  /** From the head of the part's own datagram. */
  nextInput: number;
}

export interface Extension {
  /** After each WELCOME, once the inputs have been resumed. */
  connect(welcome: Welcome): void;
  /** Any part of a NOTICE that the client itself does not know. */
  takePart(kind: number, body: Reader, arrival: Arrival): void;
  /** When it needs an UPLINK even if nothing else does, or Infinity. Asked again after each UPLINK. */
  deadline(): number;
  /** Before a pass over the inputs: the last moment to queue some. */
  beforeInputs?(): void;
  /** Fills what is left of an UPLINK. `withTick` if that is the one which aims for the next tick. */
  write(parts: Writer, withTick: boolean): void;
  /** Whether nothing that a leaving client should wait for is left to send. */
  isFlushed(): boolean;
  nextEvent(): RoomEvent | undefined;
}
