/** Puts one connection's records in order, decrypts them, and joins them into frames. */

import { concat, equal } from "../wire/bytes.js";
import { cipher } from "../wire/crypto.js";
import { FRAME_BYTES_MAX, type LogRecord } from "../wire/datagram.js";
import { STREAM, writeReceipt } from "../wire/transfer.js";

/** Well above the 512 KB that a relay sends beyond `next`. */
const EARLY_BYTES_MAX = 1024 * 1024;
/** With the heads of its records. A longer one is never finished. */
const UNFINISHED_BYTES_MAX = 2 * FRAME_BYTES_MAX;
/** Each departure changes the key, and a catch-up is sent the keys of all that is in flight. */
const KEYS_MAX = 256;

export interface WholeFrame {
  number: number;
  entries: Uint8Array;
  chain: Uint8Array;
  records: LogRecord[];
}

export class Assembly {
  /** By their claimed number. Which of them is the true one shows only when the chain gets there. */
  private readonly early = new Map<number, LogRecord[]>();
  private earlyBytes = 0;
  private highest = -1;
  private readonly keys = new Map<number, Uint8Array>();
  private records: LogRecord[] = [];
  private entries: Uint8Array[] = [];
  private unfinishedBytes = 0;

  /** `next` is the first record that has not been used, and `chain` is the chain before it. */
  constructor(public next: number, private chain: Uint8Array) {}

  get lacksKey(): boolean {
    const label = this.upcoming?.label;
    return label !== undefined && !this.keys.has(label);
  }

  private get upcoming(): LogRecord | undefined {
    return this.early.get(this.next)?.find(({ chainBefore }) => equal(chainBefore, this.chain));
  }

  /** Whether it opened a new gap. */
  takeRecord(record: LogRecord): boolean {
    const { number } = record;
    const rivals = this.early.get(number) ?? [];
    if (number < this.next || rivals.some(({ chain }) => equal(chain, record.chain))) return false;
    if (number === this.next && !equal(record.chainBefore, this.chain)) return false;
    const bytesMax = number > this.highest ? EARLY_BYTES_MAX : 2 * EARLY_BYTES_MAX; // Gaps get a share of their own.
    if (number > this.next && this.earlyBytes > bytesMax) return false;
    const opensGap = number > Math.max(this.next, this.highest + 1);
    this.early.set(number, [...rivals, record]);
    this.earlyBytes += record.bytes.length;
    this.highest = Math.max(this.highest, number);
    return opensGap;
  }

  takeKey(label: number, key: Uint8Array): void {
    this.keys.set(label, key);
    const [oldest] = Array.from(this.keys.keys());
    if (this.keys.size > KEYS_MAX) this.keys.delete(oldest); // KEY_WANTED brings it back if it is still needed.
  }

  /** Any other frame than `number` holds the log up. */
  nextFrame(number: number | undefined): WholeFrame | undefined {
    for (let record; !this.lacksKey && (record = this.upcoming);) {
      if (record.frame !== number || this.unfinishedBytes > UNFINISHED_BYTES_MAX) return undefined;
      this.unfinishedBytes = record.endsFrame ? 0 : this.unfinishedBytes + record.bytes.length;
      for (const { bytes } of this.early.get(this.next) ?? []) this.earlyBytes -= bytes.length;
      this.early.delete(this.next++);
      this.chain = record.chain;
      const key = record.label === undefined ? undefined : this.keys.get(record.label);
      this.records.push(record);
      this.entries.push(key ? cipher(key, record.number, record.entries) : record.entries);
      if (!record.endsFrame) continue;
      const entries = concat(...this.entries.splice(0));
      return { number: record.frame, entries, chain: record.chain, records: this.records.splice(0) };
    }
    return undefined;
  }

  /** Undefined unless a gap is what holds the log up. */
  receipt(): Uint8Array | undefined {
    if (this.early.size === 0 || this.upcoming) return undefined;
    const arrived = Array.from(this.early.keys()).filter((number) => number > this.next);
    return writeReceipt(STREAM.log, 0, this.next, arrived);
  }
}
