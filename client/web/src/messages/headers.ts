/** The items of a MAIL part and the headers of messages, as in docs/reference/protocol-messages.md. */

import { checkInteger } from "../base/arguments.js";
import type { ChannelEvent } from "../base/events.js";
import { TickrelayError } from "../wire/errors.js";
import { Reader, Writer } from "../wire/bytes.js";
import { type Channel, CHANNELS } from "../wire/names.js";

/** A stream's number is added to `piece` and `receipt`. */
export const ITEM = { piece: 0, latest: 2, receipt: 3, startOver: 5, recovery: 6, deliveryQuery: 7, delivered: 8 };
/** How many pieces, from a stream's `next` on, may be under way. */
export const WINDOW = 256;

const TO = { everyone: 0, host: 2, authority: 3, nearby: 4 };
const GROUPS = Object.keys(TO);
const TO_SEATS = 1;
const VERDICT = 5;
export const DOWN = { message: 0, held: 1, lost: 2, numbered: 3 };
const FLAG = { atOnce: 1, numbered: 2 };
/** A message that may also take a direct path has its sender's session and count. */
export const NUMBER_BYTES = 8;
const HEAD_BYTES = 4;
const HELD_HEAD_BYTES = 9;

/** A named group, or a list of seats. */
export type Audience = keyof typeof TO | readonly number[];

export const MESSAGE_MAX = 65536;
export const LATEST_MAX = 1024;
export const SEATS_MAX = 4096;
export const LATEST_SEATS_MAX = 32;
const SEND_HEADER_MAX = 5 + 2 * SEATS_MAX;
export const MESSAGE_WITH_HEADER_MAX = SEND_HEADER_MAX + MESSAGE_MAX;
/** What a message counts for beside its bytes, so that empty ones are bounded too. */
export const MESSAGE_OVERHEAD = 64;

function writeSeats(header: Writer, listed: readonly number[], channel: Channel): void {
  const seats = Array.from(new Set(listed)).sort((a, b) => a - b);
  if (seats.length === 0) throw new TickrelayError("invalid", "to: the list of seats is empty");
  if (channel === "latest" && seats.length > LATEST_SEATS_MAX) {
    throw new TickrelayError("too_large", `to: ${seats.length} seats; the most on "latest" is ${LATEST_SEATS_MAX}`);
  }
  header.u16(seats.length);
  for (const seat of seats) header.u16(checkInteger("seat", seat, 0, SEATS_MAX - 1));
}

/** All of a message that stands before its data. */
export function writeSendHeader(
  kind: number, channel: Channel, to: Audience, atOnce: boolean, numbered: boolean,
): Uint8Array {
  const named = typeof to !== "object";
  if (named && !GROUPS.includes(to)) {
    throw new TickrelayError("invalid", `to: "${to}" is neither a list of seats nor one of ${GROUPS.join(", ")}`);
  }
  const header = new Writer().u8(named ? TO[to] : TO_SEATS)
    .u8((atOnce ? FLAG.atOnce : 0) | (numbered ? FLAG.numbered : 0));
  header.u8(checkInteger("kind", kind, 0, 0xff));
  if (!named) writeSeats(header, to, channel);
  return header.finish();
}

export function writeVerdict(held: number, approved: boolean): Uint8Array {
  return new Writer().u8(VERDICT).u32(checkInteger("held", held, 1, 0xffffffff)).u8(approved ? 1 : 0).finish();
}

/** Undefined for a message that is cut off, or of an unknown type. */
export function readMessage(message: Uint8Array, cameOn: Channel): ChannelEvent | undefined {
  const isHeld = message[0] === DOWN.held;
  if (message.length < (isHeld ? HELD_HEAD_BYTES : HEAD_BYTES)) return undefined;
  const reader = new Reader(message);
  const [type, seat, kind] = [reader.u8(), reader.u16(), reader.u8()];
  if (type === DOWN.lost) return { type: "messagesLost" };
  if (type === DOWN.message) return { type: "message", seat, kind, channel: cameOn, data: reader.rest() };
  if (!isHeld) return undefined;
  return { type: "message", seat, kind, held: reader.u32(), channel: CHANNELS[reader.u8()], data: reader.rest() };
}
