/** Numbered items that are repeated until the relay has taken them: inputs, or reports. */

import { ahead16, type Part, partSize, Writer } from "../wire/bytes.js";

const CAPACITY_BYTES = 16 * 1024;

function sizeOf(items: Part[]): number {
  return items.reduce((size, item) => size + partSize(item.body.length), 0);
}

export class SendQueue {
  /** The sequence number of the oldest item that is not acknowledged. */
  first = 0;
  /** The bytes of those that are not. */
  size = 0;
  private items: Part[] = [];
  /** Acknowledged items, which the room's next relay may lack. */
  private kept: Part[] = [];
  private keptSize = 0;
  private sentCount = 0;

  constructor(private readonly inFlightMax: number) {}

  get count(): number {
    return this.items.length;
  }

  /** The sequence number that the next item will get. */
  get next(): number {
    return this.first + this.count & 0xffff;
  }

  get hasUnsent(): boolean {
    return this.sentCount < this.count;
  }

  /** Those that were written since the last rewind, and are not acknowledged. */
  get inFlight(): number {
    return this.sentCount;
  }

  hasOnly(kind: number): boolean {
    return this.items.every((item) => item.kind === kind);
  }

  /** Keeps `body`. Gives the item's sequence number, or undefined if the queue is full. */
  push(kind: number, body: Uint8Array): number | undefined {
    if (this.size + partSize(body.length) > CAPACITY_BYTES) return undefined;
    const sequence = this.next;
    this.items.push({ kind, body });
    this.size += partSize(body.length);
    return sequence;
  }

  /** The relay has taken all items before `next`. */
  acknowledge(next: number): void {
    const count = ahead16(next, this.first);
    if (count <= 0 || count > this.count) return;
    const taken = this.items.splice(0, count);
    this.first = next & 0xffff;
    this.sentCount = Math.max(0, this.sentCount - count);
    this.size -= sizeOf(taken);
    this.kept.push(...taken);
    this.keptSize += sizeOf(taken);
    while (this.keptSize > CAPACITY_BYTES) this.keptSize -= sizeOf(this.kept.splice(0, 1));
  }

  /** Goes on from a new connection's `next`, which after a move may lie among the acknowledged items. */
  resume(next: number): void {
    const back = ahead16(this.first, next);
    if (back <= 0) this.acknowledge(next);
    else this.items.unshift(...this.kept.splice(-back));
    this.size = sizeOf(this.items);
    this.keptSize = sizeOf(this.kept);
    this.first = next;
    this.sentCount = 0;
  }

  /** Forgets the acknowledged items, and numbers the others from `next`. */
  renumber(next: number): void {
    this.kept = [];
    this.keptSize = this.sentCount = 0;
    this.first = next;
  }

  /** Forgets the unacknowledged items of these kinds. The others must then be renumbered. */
  discard(...kinds: number[]): void {
    this.items = this.items.filter(({ kind }) => !kinds.includes(kind));
    this.size = sizeOf(this.items);
  }

  /** Forgets all items, and numbers new ones from `next`. */
  clear(next: number): void {
    this.items = [];
    this.size = 0;
    this.renumber(next);
  }

  /** Makes the next `write()` start from the oldest item. */
  rewind(): void {
    this.sentCount = 0;
  }

  /** Writes as many items as fit, from where the last call ended, as one part. False if there was none. */
  write(parts: Writer, kind: number): boolean {
    const body = new Writer().u16(this.first + this.sentCount);
    const before = this.sentCount;
    for (const item of this.items.slice(before, this.inFlightMax)) {
      if (body.size + partSize(item.body.length) > parts.bodyLeft) break;
      body.part(item.kind, item.body);
      this.sentCount++;
    }
    if (this.sentCount > before) parts.part(kind, body.finish());
    return this.sentCount > before;
  }
}
