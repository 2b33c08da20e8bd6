/** A direct path to one other player: its keys, its pings, and what waits to leave on it. */

import type { Address } from "../wire/address.js";
import { concat, equal, NO_BYTES, partSize, Reader, Writer } from "../wire/bytes.js";
import { cipher, derive, tag, TAG_BYTES } from "../wire/crypto.js";
import { DATAGRAM_MAX, TYPE } from "../wire/datagram.js";
import type { RandomBytes } from "./backoff.js";

export const DIRECT_PART = { ping: 0, pong: 1, latest: 2, preview: 3 } as const;

const HEAD_BYTES = 6;
const TOKEN_BYTES = 8;
/** A ping and a pong always fit beside the rest. */
const QUEUE_BYTES = DATAGRAM_MAX - HEAD_BYTES - TAG_BYTES - 2 * partSize(TOKEN_BYTES);
/** Pings open the NATs. An address that does not answer is soon sent very little. */
const PING_MS = { eager: 100, rare: 2000 };
const EAGER_MS = 3000;
const PINGS_KEPT = 8;
const PONG_GAP_MS = 50;
const WORKS_MS = 500;
const RTT_SMOOTHING = 4;
const BYTES_PER_MS = 64 * 1024 / 1000;
const BURST_MS = 100;

function keysOf(key: Uint8Array, sender: number): { tag: Uint8Array; cipher: Uint8Array } {
  const both = derive(48, key, "direct", Uint8Array.of(sender));
  return { tag: both.slice(0, 16), cipher: both.slice(16) };
}

/** It lasts as long as its key, since packet numbers must go on however often it closes. */
export class DirectPath {
  /** Undefined while it is closed. */
  address: Address | undefined;
  rttMs = 0;
  /** The peer's. */
  relayRttMs = 0;
  private readonly out;
  private readonly in;
  private sent = 0;
  private highest = 0;
  private pings: { token: Uint8Array; at: number }[] = [];
  private pingAt = 0;
  private eagerUntil = 0;
  private worksUntil = -Infinity;
  private pongOwed: Uint8Array | undefined;
  private pongAt = -Infinity;
  private paidUntil = -Infinity;
  private queued = new Writer();

  constructor(readonly key: Uint8Array, private readonly ownSeat: number, seat: number) {
    this.out = keysOf(key, ownSeat);
    this.in = keysOf(key, seat);
  }

  get deadline(): number {
    if (!this.address || this.sent === 0xffffffff) return Infinity;
    return this.queued.size > 0 ? -Infinity : Math.min(this.pingAt, this.pongOwed ? this.pongAt : Infinity);
  }

  open(address: Address, now: number): void {
    if (equal(address.bytes, this.address?.bytes ?? NO_BYTES)) return;
    this.address = address;
    this.pings = [];
    this.queued = new Writer();
    this.worksUntil = this.pingAt = -Infinity;
    this.eagerUntil = now + EAGER_MS;
  }

  /** Whether a ping was lately answered, which proves that the peer is at its address. */
  works(now: number): boolean {
    return this.address !== undefined && now < this.worksUntil;
  }

  /** Drops what does not fit the next datagram or the rate, since the relay has a copy. */
  queue(kind: number, body: Uint8Array, now: number): void {
    if (this.queued.size + partSize(body.length) > QUEUE_BYTES || this.paidUntil > now + BURST_MS) return;
    this.queued.part(kind, body);
    this.paidUntil = Math.max(this.paidUntil, now) + (HEAD_BYTES + partSize(body.length) + TAG_BYTES) / BYTES_PER_MS;
  }

  transmit(now: number, random: RandomBytes): Uint8Array {
    const parts = this.queued;
    this.queued = new Writer();
    if (now >= this.pingAt) {
      const token = random(TOKEN_BYTES);
      this.pings = [...this.pings.slice(1 - PINGS_KEPT), { token, at: now }];
      this.pingAt = now + (now < this.eagerUntil ? PING_MS.eager : PING_MS.rare);
      parts.part(DIRECT_PART.ping, token);
    }
    if (this.pongOwed && now >= this.pongAt) {
      parts.part(DIRECT_PART.pong, this.pongOwed);
      this.pongOwed = undefined;
      this.pongAt = now + PONG_GAP_MS;
    }
    const covered = new Writer().u8(TYPE.direct).u8(this.ownSeat).u32(++this.sent)
      .bytes(cipher(this.out.cipher, this.sent, parts.finish())).finish();
    return concat(covered, tag(this.out.tag, covered));
  }

  /** Takes its pings and pongs, and gives all its parts. None unless it is authentic and new. */
  receive(datagram: Uint8Array, now: number): { kind: number; body: Uint8Array }[] {
    const covered = datagram.subarray(0, -TAG_BYTES);
    const reader = new Reader(covered.subarray(2));
    const packet = reader.u32();
    const isAuthentic = equal(tag(this.in.tag, covered), datagram.subarray(-TAG_BYTES));
    if (!this.address || packet <= this.highest || !isAuthentic) return [];
    this.highest = packet;
    const parts = Array.from(new Reader(cipher(this.in.cipher, packet, reader.rest())).parts());
    for (const { kind, body } of parts) {
      if (kind === DIRECT_PART.ping) this.pongOwed = new Reader(body).bytes(TOKEN_BYTES);
      else if (kind === DIRECT_PART.pong) this.takePong(body, now);
    }
    return parts;
  }

  private takePong(token: Uint8Array, now: number): void {
    const ping = this.pings.find((each) => equal(each.token, token));
    if (!ping) return;
    this.pings = this.pings.filter((each) => each !== ping);
    this.rttMs += (now - ping.at - this.rttMs) / (this.works(now) ? RTT_SMOOTHING : 1);
    this.worksUntil = now + WORKS_MS;
    this.eagerUntil = now + EAGER_MS;
    this.pingAt = Math.min(this.pingAt, now + PING_MS.eager);
  }
}
