/** The datagrams of a join. All but VERSIONS are signed. */

import { type Address, readNode } from "./address.js";
import { concat, equal, Malformed, Reader, Writer } from "./bytes.js";
import { derive, DIGEST_BYTES } from "./crypto.js";
import { PART, TYPE } from "./datagram.js";
import { type Claim, CLAIM_BYTES, writeClaim } from "./failover.js";
import { type Reason, reasonOf, type Role, roleOf } from "./names.js";
import { SUITE, type Ticket, VERSION } from "./ticket.js";

export const NONCE_BYTES = 16;
export const COOKIE_BYTES = 24;
export const FINGERPRINT_BYTES = 8;
const SIGNATURE_BYTES = 16;
const JOIN_FLAG = { fromFrame: 1, sameSession: 2, loading: 4, direct: 8 };
const WELCOME_FLAG = { encrypted: 1, dropsLate: 2, waits: 4, forked: 8, state: 16, previews: 32, direct: 64 };

/** The frame that a client needs next, and the fingerprint of the log before it, or zeros. */
export interface Position {
  frame: number;
  fingerprint: Uint8Array;
}

export interface JoinRequest {
  session: Uint8Array;
  sameSession: boolean;
  isLoading?: boolean;
  direct?: boolean;
  from?: Position;
  claim?: Claim;
}

export interface Welcome {
  type: "welcome";
  relayNonce: Uint8Array;
  connection: number;
  role: Role;
  encrypted: boolean;
  dropsLate: boolean;
  waits: boolean;
  forked: boolean;
  stateRoom: boolean;
  previews: boolean;
  direct: boolean;
  tickHz: number;
  hashInterval: number;
  nextInput: number;
  epoch: number;
  run: bigint;
  firstFrame: number;
  firstRecord: number;
  snapshotSize: number;
  nextFrame: number;
  snapshotLimit: number;
  patienceMs: number;
  keyId: number;
  historyKb: number;
  anchor: Uint8Array;
  /** 0 outside state rooms. */
  era: number;
}

export interface Summons {
  type: "summons";
  record: number;
  firstPiece: number;
  wanted: number;
}

export type Answer =
  | Welcome
  | Summons
  | { type: "challenge"; cookie: Uint8Array }
  | { type: "refusal"; reason: Reason }
  | { type: "redirect"; epoch: number; node: Address[] };

function signature(ticket: Ticket, nonce: Uint8Array, body: Uint8Array): Uint8Array {
  return derive(SIGNATURE_BYTES, ticket.seatKey, "handshake", nonce, body);
}

function sign(ticket: Ticket, nonce: Uint8Array, writer: Writer): Uint8Array {
  const body = writer.finish();
  return concat(body, signature(ticket, nonce, body));
}

export function writeJoin(ticket: Ticket, nonce: Uint8Array, cookie: Uint8Array, request: JoinRequest): Uint8Array {
  const { session, sameSession, isLoading, direct, from, claim } = request;
  const flags = (from ? JOIN_FLAG.fromFrame : 0) | (sameSession ? JOIN_FLAG.sameSession : 0);
  return sign(ticket, nonce, new Writer()
    .u8(TYPE.join).u8(VERSION).u8(SUITE)
    .u8(flags | (isLoading ? JOIN_FLAG.loading : 0) | (direct ? JOIN_FLAG.direct : 0))
    .bytes(ticket.pass).bytes(nonce).bytes(session).u32(from?.frame ?? 0).bytes(cookie)
    .bytes(from?.fingerprint ?? new Uint8Array(FINGERPRINT_BYTES))
    .bytes(claim ? writeClaim(claim) : new Uint8Array(CLAIM_BYTES)));
}

export function writeEvidence(ticket: Ticket, nonce: Uint8Array, piece: Uint8Array): Uint8Array {
  return sign(ticket, nonce, new Writer().u8(TYPE.evidence).bytes(ticket.pass).bytes(nonce).part(PART.piece, piece));
}

function readWelcome(body: Reader): Welcome {
  const [relayNonce, connection, role, flags] = [body.bytes(NONCE_BYTES), body.u32(), roleOf(body.u8()), body.u8()];
  const has = (flag: number) => (flags & flag) !== 0;
  const welcome: Welcome = {
    type: "welcome", relayNonce, connection, role,
    encrypted: has(WELCOME_FLAG.encrypted),
    dropsLate: has(WELCOME_FLAG.dropsLate),
    waits: has(WELCOME_FLAG.waits),
    forked: has(WELCOME_FLAG.forked),
    stateRoom: has(WELCOME_FLAG.state),
    previews: has(WELCOME_FLAG.previews),
    direct: has(WELCOME_FLAG.direct),
    tickHz: body.u16(),
    hashInterval: body.u16(),
    nextInput: body.u16(),
    epoch: body.u32(),
    run: body.u64(),
    firstFrame: body.u32(),
    firstRecord: body.u32(),
    snapshotSize: body.u32(),
    nextFrame: body.u32(),
    snapshotLimit: body.u32(),
    patienceMs: body.u32(),
    keyId: body.u32(),
    historyKb: body.u32(),
    anchor: body.bytes(DIGEST_BYTES),
    era: has(WELCOME_FLAG.state) ? body.u32() : 0,
  };
  if (welcome.tickHz === 0) throw new Malformed("no tick rate");
  return welcome;
}

/** Whether it is a VERSIONS that answers a JOIN with this nonce, and lacks this package's version. */
export function excludesOurVersion(nonce: Uint8Array, datagram: Uint8Array): boolean {
  const body = new Reader(datagram);
  if (body.u8() !== TYPE.versions || !equal(body.bytes(NONCE_BYTES), nonce)) return false;
  do {
    const [version, suite] = body.bytes(2);
    if (version === VERSION && suite === SUITE) return false;
  } while (body.left > 0);
  return true;
}

/** Undefined unless it is the relay's answer to a JOIN with this nonce. */
export function readAnswer(ticket: Ticket, nonce: Uint8Array, datagram: Uint8Array): Answer | undefined {
  const signed = datagram.subarray(0, -SIGNATURE_BYTES);
  if (!equal(signature(ticket, nonce, signed), datagram.subarray(-SIGNATURE_BYTES))) return undefined;
  const body = new Reader(signed);
  switch (body.u8()) {
    case TYPE.challenge: return { type: "challenge", cookie: body.bytes(COOKIE_BYTES) };
    case TYPE.welcome: return readWelcome(body);
    case TYPE.refusal: return { type: "refusal", reason: reasonOf(body.u8()) };
    case TYPE.redirect: return { type: "redirect", epoch: body.u32(), node: readNode(body) };
    case TYPE.summons: return { type: "summons", record: body.u32(), firstPiece: body.u16(), wanted: body.u32() };
    default: return undefined;
  }
}
