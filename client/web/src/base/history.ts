/** The latest records as they were sent, packed into chunks, for a relay that takes the room over. */

import { Reader, Writer } from "../wire/bytes.js";
import { digest, DIGEST_BYTES } from "../wire/crypto.js";
import { type LogRecord, takeRecord } from "../wire/datagram.js";
import { assert } from "../wire/errors.js";

const CHUNK_BYTES = 4096;
const BLOCK_HEAD_BYTES = 4 + DIGEST_BYTES;

interface Chunk {
  first: number;
  chainBefore: Uint8Array;
  records: Writer;
}

export class History {
  private readonly chunks: Chunk[] = [];

  /** `end` is the record after the last one kept, and `chain` is the chain before it. */
  constructor(public end: number, public chain: Uint8Array) {}

  get first(): number {
    return this.chunks.length > 0 ? this.chunks[0].first : this.end;
  }

  append(record: LogRecord, budgetBytes: number): void {
    assert(record.number === this.end);
    const isFull = (chunk: Chunk) => chunk.records.size + record.bytes.length > CHUNK_BYTES;
    if (this.chunks.length === 0 || isFull(this.chunks[this.chunks.length - 1])) {
      this.chunks.push({ first: this.end, chainBefore: this.chain, records: new Writer() });
      if (this.chunks.length * CHUNK_BYTES > budgetBytes) this.chunks.shift();
    }
    this.chunks[this.chunks.length - 1].records.bytes(record.bytes);
    this.end++;
    this.chain = record.chain;
  }

  /** A history block that ends before record `end`, and reaches back to `from` or as far as fits. */
  block(from: number, end: number, limitBytes: number): Uint8Array {
    const newestFirst: Uint8Array[] = [];
    let size = BLOCK_HEAD_BYTES;
    for (const record of end <= this.end ? this.backwardsFrom(end) : []) {
      size += record.length;
      if (size > limitBytes || end - newestFirst.length <= from) break;
      newestFirst.push(record);
    }
    const first = end - newestFirst.length;
    const head = new Writer().u32(first).bytes(this.chainBefore(first) ?? new Uint8Array(DIGEST_BYTES));
    return newestFirst.reduceRight((writer, record) => writer.bytes(record), head).finish();
  }

  chainBefore(record: number): Uint8Array | undefined {
    if (record === this.end) return this.chain;
    const chunk = this.chunks.filter(({ first }) => first <= record).pop();
    if (!chunk || record > this.end) return undefined;
    return recordsBefore(record, chunk).reduce((chain, bytes) => digest(chain, bytes), chunk.chainBefore);
  }

  private *backwardsFrom(end: number): Generator<Uint8Array> {
    for (const chunk of Array.from(this.chunks).reverse()) yield* recordsBefore(end, chunk).reverse();
  }
}

function recordsBefore(end: number, chunk: Chunk): Uint8Array[] {
  const records = [];
  const reader = new Reader(chunk.records.finish());
  while (reader.left > 0 && chunk.first + records.length < end) records.push(takeRecord(reader));
  return records;
}
