/** The text that a matchmaker gives a player. */

import { base64urlnopad } from "@scure/base";
import { TickrelayError } from "./errors.js";
import { type Address, readAddress } from "./address.js";
import { equal, Malformed, type Part, Reader } from "./bytes.js";
import { digest } from "./crypto.js";
import { decodeText } from "./text.js";

export const VERSION = 1;
export const SUITE = 1;
const PREFIX = "tr.";
/** Line breaks, quotes, and spaces and marks from beyond ASCII. */
const PASTED_IN = /[^!-\x7f]|["'`]/g;
const CHECK_BYTES = 4;
const PASS_BYTES = 26;
const SEAT_OFFSET = 20;
const FIELD = { node: 1, standby: 2, gateway: 3, room: 4, player: 5, certificateHash: 7 };

export interface Ticket {
  room: string;
  player: string;
  seat: number;
  /** In Unix seconds. It applies to the seat's first join only. */
  expiry: number;
  node: Address[];
  standby: Address[];
  gateways: string[];
  /** By URL, for gateways that sign their own certificates. */
  certificateHashes: Partial<Record<string, Uint8Array[]>>;
  pass: Uint8Array;
  seatKey: Uint8Array;
}

function bad(cause: string): TickrelayError {
  return new TickrelayError("bad_ticket", `this is not a ticket: ${cause}`);
}

function decodeBase64(text: string): Uint8Array {
  try {
    return base64urlnopad.decode(text);
  } catch {
    const stray = /[^\w-]/.exec(text);
    throw bad(stray ? `it has the character ${JSON.stringify(stray[0])}` : "it was cut or changed");
  }
}

/** Each belongs to the gateway before it. */
function readHashes(parts: Part[]): Ticket["certificateHashes"] {
  const hashes = Object.create(null) as Ticket["certificateHashes"];
  let url = "";
  for (const { kind, body } of parts) {
    if (kind === FIELD.gateway) url = decodeText(body);
    if (kind === FIELD.certificateHash) (hashes[url] ??= []).push(body.slice());
  }
  return hashes;
}

function readFields(reader: Reader): Ticket {
  if (reader.u8() > VERSION || reader.u8() > SUITE) {
    throw new TickrelayError("too_new", "the ticket is from a later release: update the tickrelay package");
  }
  const pass = reader.bytes(PASS_BYTES);
  const seatKey = reader.bytes(32);
  const expiry = Number(reader.u64());
  const parts = Array.from(reader.parts());
  const all = (kind: number) => parts.filter((part) => part.kind === kind).map((part) => part.body);
  const addresses = (kind: number) => all(kind).map((body) => readAddress(new Reader(body)));
  if (all(FIELD.node).length === 0) throw bad("it names no relay");
  return {
    room: all(FIELD.room).map(decodeText).join(""),
    player: all(FIELD.player).map(decodeText).join(""),
    seat: new Reader(pass.subarray(SEAT_OFFSET)).u16(),
    expiry,
    node: addresses(FIELD.node),
    standby: addresses(FIELD.standby),
    gateways: all(FIELD.gateway).map(decodeText),
    certificateHashes: readHashes(parts),
    pass,
    seatKey,
  };
}

/** Throws `bad_ticket` or `too_new`. */
export function readTicket(text: string): Ticket {
  if (typeof text !== "string") throw bad(`a string was expected, and its type is ${typeof text}`);
  const compact = text.replace(PASTED_IN, "");
  if (!compact.startsWith(PREFIX)) throw bad(`it does not start with "${PREFIX}"`);
  const bytes = decodeBase64(compact.slice(PREFIX.length));
  const body = bytes.subarray(0, -CHECK_BYTES);
  if (!equal(digest(body).subarray(0, CHECK_BYTES), bytes.subarray(-CHECK_BYTES))) throw bad("it was cut or changed");
  try {
    return readFields(new Reader(body));
  } catch (error) {
    throw error instanceof Malformed ? bad("a field is cut off") : error;
  }
}
