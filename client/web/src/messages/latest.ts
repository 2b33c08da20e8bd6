/** The unreliable channel, in both directions. */

import { type Reader, Writer } from "../wire/bytes.js";
import { ITEM } from "./items.js";
import { LETTER_OVERHEAD, readLetter } from "./headers.js";
import type { MailEvent } from "../base/events.js";

const QUEUE_BYTES = 128 * 1024;
const SERIAL_BYTES = 4;

/** A letter takes the place of one with the same key, and of the oldest if the queue is long. */
class LatestQueue<Key, Letter> {
  private readonly entries = new Map<Key, { letter: Letter; cost: number }>();
  private bytes = 0;

  get first(): Letter | undefined {
    return this.entries.values().next().value?.letter;
  }

  put(key: Key, letter: Letter, size: number): void {
    this.delete(key);
    this.entries.set(key, { letter, cost: size + LETTER_OVERHEAD });
    this.bytes += size + LETTER_OVERHEAD;
    while (this.bytes > QUEUE_BYTES) this.shift();
  }

  shift(): Letter | undefined {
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
  private readonly incoming = new LatestQueue<number, MailEvent>();
  private serialSent = 0;
  /** The highest of each sender and kind. */
  private readonly serialsHeard = new Map<number, number>();

  get hasUnsent(): boolean {
    return this.outgoing.first !== undefined;
  }

  connect(): void {
    this.serialSent = 0;
    this.serialsHeard.clear();
  }

  push(envelope: Uint8Array, letter: Uint8Array): void {
    this.outgoing.put(envelope.join(), letter, letter.length);
  }

  write(items: Writer): void {
    for (let letter; (letter = this.outgoing.first) && SERIAL_BYTES + letter.length <= items.bodyLeft;) {
      items.part(ITEM.latest, new Writer().u32(++this.serialSent).bytes(letter).finish());
      this.outgoing.shift();
    }
  }

  takeItem(body: Reader): void {
    const serial = body.u32();
    // A copy, since the transport may use its buffer again.
    const event = readLetter(new Uint8Array(body.rest()), "latest");
    if (event?.type !== "message") return;
    const key = (event.seat << 8) | event.kind;
    if (serial <= (this.serialsHeard.get(key) ?? 0)) return;
    this.serialsHeard.set(key, serial);
    this.incoming.put(key, event, event.data.length);
  }

  nextEvent(): MailEvent | undefined {
    return this.incoming.shift();
  }
}
