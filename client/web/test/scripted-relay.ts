/** A real client on a simulated clock, and a relay whose every datagram the test decides. */

import { Client, type ClientOptions, type RoomEvent } from "tickrelay";

import { concat, NO_BYTES, Reader, Writer } from "../dist/wire/bytes.js";
import { digest, DIGEST_BYTES } from "../dist/wire/crypto.js";
import { PART, STAMPS_PER_MS, TYPE } from "../dist/wire/datagram.js";
import { Forger, NONCE } from "./fuzz/forger.js";
import { internals } from "./internals.js";
import { vectorsOf } from "./session.js";

const ENDS_FRAME = 0x8000;
const TAG_BYTES = 8;
const PARTS_OFFSET = 20;
const FRAMES = { anchor: 32, tag: 48, records: 56 };

export class ScriptedRelay {
  readonly client: Client;
  readonly events: (RoomEvent & { at: number })[] = [];
  /** Whether the game takes frames. */
  takesFrames = true;
  /** If set, datagrams acknowledge the client's as if they took this long there and back. */
  roundTripMs: number | undefined;
  now = 1000;
  frames = 0;
  /** The parts of the newest UPLINK, by kind. */
  uplink = new Map<number, Uint8Array>();
  private uplinks = 0;
  private readonly forger: Forger;
  private readonly records: Uint8Array[] = [];
  private readonly chains: Uint8Array[] = [new Uint8Array(DIGEST_BYTES)];

  constructor(readonly tickHz: number, options: Partial<ClientOptions> = {}) {
    const { text } = vectorsOf("ticket") as { text: string };
    this.client = new Client(text, { ...options, random: (size) => NONCE.slice(0, size) }, this.now);
    this.forger = new Forger(this.client.ticket.seatKey);
    this.run(0);
  }

  /** Adds a frame to the log, of one record for each of `pieces`. */
  seal(...pieces: Uint8Array[]): void {
    for (const [index, entries] of (pieces.length > 0 ? pieces : [NO_BYTES]).entries()) {
      const flags = index + 1 >= pieces.length ? ENDS_FRAME : 0;
      const record = new Writer().u16(6 + entries.length | flags).u32(this.frames).bytes(entries).finish();
      this.chains.push(digest(this.chains[this.records.length], record));
      this.records.push(record);
    }
    this.frames++;
  }

  /** For a log whose frames so far have one record each. */
  welcome(firstFrame = 0, snapshotSize = 0): void {
    const body = new Writer().u8(TYPE.welcome).bytes(NONCE).u32(1).u8(0).u8(0).u16(this.tickHz).u16(0).u16(0)
      .u32(1).u64(1n).u32(firstFrame).u32(firstFrame).u32(snapshotSize).u32(this.frames).u32(0).u32(60_000).u32(0)
      .u32(0).bytes(this.chains[firstFrame]);
    this.deliver(this.forger.seal(body.finish(), undefined));
  }

  refuse(reason: number): void {
    this.deliver(this.forger.seal(Uint8Array.of(TYPE.refusal, reason), undefined));
  }

  /** FRAMES with the records from `first` on, by default the newest. */
  framesFrom(first = this.records.length - 1, end = this.records.length): Uint8Array {
    const body = this.head(TYPE.frames).u32(first).u64(0n).bytes(this.chains[first]);
    const { welcome } = internals(this.client);
    return this.forger.seal(concat(body.finish(), ...this.records.slice(first, end)), welcome);
  }

  /** What anyone on the path can make of FRAMES. Its tag is still good. */
  withoutFirstRecord(datagram: Uint8Array): Uint8Array {
    const first = new Reader(datagram.subarray(PARTS_OFFSET)).u32();
    return concat(datagram.subarray(0, FRAMES.anchor), this.chains[first + 1],
      datagram.subarray(FRAMES.tag, FRAMES.records), datagram.subarray(FRAMES.records + this.records[first].length));
  }

  notice(parts: Uint8Array = NO_BYTES): Uint8Array {
    return this.forger.seal(this.head(TYPE.notice).bytes(parts).finish(), internals(this.client).welcome);
  }

  deliver(...datagrams: Uint8Array[]): void {
    for (const datagram of datagrams) this.client.receive(datagram, this.now);
    this.run(0);
  }

  /** Seals and delivers a frame at each tick. */
  play(frames: number): void {
    for (let left = frames; left > 0; left--) {
      this.seal();
      this.deliver(this.framesFrom());
      this.run(1000 / this.tickHz);
    }
  }

  run(durationMs: number): void {
    for (const end = this.now + durationMs; ; this.now = Math.min(end, this.now + 1)) {
      this.client.advance(this.now);
      this.takeEvents();
      for (let outgoing; (outgoing = this.client.transmit(this.now));) this.note(outgoing.datagram);
      this.takeEvents();
      if (this.now === end) return;
    }
  }

  eventsOf<Type extends RoomEvent["type"]>(type: Type) {
    return this.events.filter((event): event is Extract<RoomEvent, { type: Type }> & { at: number } =>
      event.type === type);
  }

  get isToldBehind(): boolean {
    return this.uplink.has(PART.behind);
  }

  private takeEvents(): void {
    for (let event; (event = this.client.nextEvent(this.takesFrames));) this.events.push({ ...event, at: this.now });
  }

  private head(type: number): Writer {
    const highest = 65500 + (this.roundTripMs === undefined ? 0 : this.uplinks) & 0xffff;
    const echo = this.roundTripMs === undefined ? 0 : (this.now - this.roundTripMs) * STAMPS_PER_MS & 0xffff;
    return new Writer().u8(type).u8(0).u16(0).u32(0).u16(highest).u16(highest).u16(0).u16(echo)
      .u16(this.frames).u16(Math.round(1000 / this.tickHz * STAMPS_PER_MS));
  }

  private note(datagram: Uint8Array): void {
    if (datagram[0] !== TYPE.uplink) return;
    this.uplinks++;
    const parts = new Reader(datagram.subarray(PARTS_OFFSET, -TAG_BYTES)).parts();
    this.uplink = new Map(Array.from(parts, ({ kind, body }) => [kind, body]));
  }
}
