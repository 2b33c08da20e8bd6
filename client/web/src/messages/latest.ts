/** The unreliable channel, in both directions. */

import { type Reader, Writer } from "../wire/bytes.js";
import { DOWN, ITEM, MESSAGE_OVERHEAD } from "./headers.js";
import type { ChannelEvent } from "../base/events.js";

const QUEUE_BYTES = 128 * 1024;
const SERIAL_BYTES = 4;
const HEAD_BYTES = 4;

/** A message takes the place of one with the same key, and of the oldest if the queue is long. */
class LatestQueue<Key, Item> {
  private readonly entries = new Map<Key, { message: Item; cost: number }>();
  private bytes = 0;

  get first(): Item | undefined {
    return this.entries.values().next().value?.message;
  }

  put(key: Key, message: Item, size: number): void {
    this.delete(key);
    this.entries.set(key, { message, cost: size + MESSAGE_OVERHEAD });
    this.bytes += size + MESSAGE_OVERHEAD;
    while (this.bytes > QUEUE_BYTES) this.shift();
  }

  shift(): Item | undefined {
    const { first } = this;
    const oldest = this.entries.keys().next();
    if (!oldest.done) this.delete(oldest.value);
    return first;
  }

  private delete(key: Key): void {
    this.bytes -= this.entries.get(key)?.cost ?? 0;
    this.entries.delete(key);
  }
}

export class LatestChannel {
  private readonly outgoing = new LatestQueue<string, Uint8Array>();
  private readonly incoming = new LatestQueue<number, ChannelEvent>();
  private serialSent = 0;
  /** The highest of each sender and kind. */
  private readonly serialsHeard = new Map<number, number>();
  private readonly countsHeard = new Map<number, { session: number; former?: number; byKind: Map<number, number> }>();

  get hasUnsent(): boolean {
    return this.outgoing.first !== undefined;
  }

  connect(): void {
    this.serialSent = 0;
    this.serialsHeard.clear();
  }

  push(header: Uint8Array, message: Uint8Array): void {
    this.outgoing.put(header.join(), message, message.length);
  }

  write(items: Writer): void {
    for (let message; (message = this.outgoing.first) && SERIAL_BYTES + message.length <= items.bodyLeft;) {
      items.part(ITEM.latest, new Writer().u32(++this.serialSent).bytes(message).finish());
      this.outgoing.shift();
    }
  }

  takeItem(body: Reader): void {
    if (body.left < SERIAL_BYTES + HEAD_BYTES) return;
    const [serial, type, seat, kind] = [body.u32(), body.u8(), body.u16(), body.u8()];
    if (serial <= (this.serialsHeard.get(seat << 8 | kind) ?? 0)) return;
    this.serialsHeard.set(seat << 8 | kind, serial);
    if (type === DOWN.message) this.keep(seat, kind, body);
    else if (type === DOWN.numbered) this.takeNumbered(seat, kind, body);
  }

  /** It may come both through the relay and on a direct path. */
  takeNumbered(seat: number, kind: number, body: Reader): void {
    const [session, count] = [body.u32(), body.u32()];
    const known = this.countsHeard.get(seat);
    if (session === known?.former) return;
    const heard = known?.session === session
      ? known
      : { session, former: known?.session, byKind: new Map<number, number>() };
    this.countsHeard.set(seat, heard);
    if (count <= (heard.byKind.get(kind) ?? 0)) return;
    heard.byKind.set(kind, count);
    this.keep(seat, kind, body);
  }

  nextEvent(): ChannelEvent | undefined {
    return this.incoming.shift();
  }

  private keep(seat: number, kind: number, body: Reader): void {
    // A copy, so that a waiting message does not keep its whole datagram.
    const data = new Uint8Array(body.rest());
    this.incoming.put(seat << 8 | kind, { type: "message", seat, kind, channel: "latest", data }, data.length);
  }
}
