/** The sending side of a reliable channel. */

import { type Reader, Writer } from "../wire/bytes.js";
import { PIECE_BYTES, pieceCount } from "../wire/transfer.js";
import { ITEM, MESSAGE_OVERHEAD, WINDOW } from "./headers.js";

const QUEUE_BYTES = 256 * 1024;
/** Small and large messages each have this much under way, so no large one makes a small one wait. */
const FLIGHT_BYTES = 32 * 1024;
const PIECE_HEAD_BYTES = 9;
const REMINDER_MS = 500;
/** A piece that keeps failing meets an outage or congestion, which haste would not help. */
const PROMPT_TRIES = 4;
const BACK_OFF_MS = 250;

export type Bulk = "small" | "large";

interface Piece {
  readonly messageSize: number;
  readonly index: number;
  readonly bytes: Uint8Array;
  /** The rest is of this connection only. */
  arrived: boolean;
  tries: number;
  sentAt: number;
}

const UNSENT = { arrived: false, tries: 0, sentAt: -Infinity };

export class MessageSender {
  /** The first has the number `next`. */
  private readonly pieces: Piece[] = [];
  private queuedBytes = 0;
  /** No piece from this index on was ever sent. */
  private sentEnd = 0;
  /** The relay has said that all before this piece has reached its readers. */
  delivered = 0;

  constructor(
    private readonly stream: number,
    private next = 0,
  ) {}

  get isEmpty(): boolean {
    return this.pieces.length === 0;
  }

  get mayBeUndelivered(): boolean {
    return (this.next + this.sentEnd) >>> 0 !== this.delivered;
  }

  /** Whether any piece has yet to leave on this connection. */
  get hasUnsent(): boolean {
    return this.pieces.some((piece) => !piece.tries && !piece.arrived);
  }

  /** False if the queue is full. It keeps `message`. */
  push(message: Uint8Array): boolean {
    if (this.queuedBytes >= QUEUE_BYTES) return false;
    this.queuedBytes += message.length + MESSAGE_OVERHEAD;
    for (let index = 0; index < pieceCount(message.length); index++) {
      const bytes = message.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
      this.pieces.push({ messageSize: message.length, index, bytes, ...UNSENT });
    }
    return true;
  }

  /** When the next piece is due. Those that are unsent count only `withUnsent`. */
  deadline(timeoutMs: number, withUnsent: boolean): number {
    let deadline = Infinity;
    for (const [piece] of this.inFlight())
      if (withUnsent || piece.tries) deadline = Math.min(deadline, dueAt(piece, timeoutMs));
    return deadline;
  }

  /** Writes as many due pieces as fit. */
  write(items: Writer, bulk: Bulk, now: number, timeoutMs: number): void {
    for (const [piece, offset] of this.inFlight()) {
      if (bulkOf(piece) !== bulk || now < dueAt(piece, timeoutMs)) continue;
      if (PIECE_HEAD_BYTES + piece.bytes.length > items.bodyLeft) return;
      const body = new Writer().u32(this.next + offset).u32(piece.messageSize).u8(piece.index).bytes(piece.bytes);
      items.part(ITEM.piece + this.stream, body.finish());
      piece.tries++;
      piece.sentAt = now;
      this.sentEnd = Math.max(this.sentEnd, offset + 1);
    }
  }

  /** False if the two ends disagree, which only a new edition can fix. */
  takeReceipt(body: Reader, newest: boolean): boolean {
    const done = (body.u32() - this.next) | 0;
    const bits = body.rest();
    if (done < 0 && !newest) return true;
    if (done < 0 || done > this.sentEnd) return false;
    this.pieces.slice(done, this.sentEnd).forEach((piece, i) => {
      piece.arrived ||= Boolean((bits[i >> 3] ?? 0) & (1 << i % 8));
    });
    this.drop(done - (this.pieces[done]?.index ?? 0));
    return true;
  }

  /** For a new connection: the relay may have dropped what it had not dealt with. */
  rewind(): void {
    for (const piece of this.pieces) Object.assign(piece, UNSENT);
  }

  /** For a new edition. Unless it `keepsSent`, drops the messages that may have been delivered. */
  restart(keepsSent: boolean): void {
    if (this.sentEnd > 0 && !keepsSent) {
      const last = this.pieces[this.sentEnd - 1];
      this.drop(this.sentEnd - 1 - last.index + pieceCount(last.messageSize));
    }
    this.next = this.sentEnd = this.delivered = 0;
    this.rewind();
  }

  private drop(count: number): void {
    for (const piece of this.pieces.splice(0, count))
      if (piece.index === 0) this.queuedBytes -= piece.messageSize + MESSAGE_OVERHEAD;
    this.next = (this.next + count) >>> 0;
    this.sentEnd -= count;
  }

  /** The first piece counts even once it has arrived: the receipt that frees it may be lost. */
  private *inFlight(): Generator<[Piece, number]> {
    const budget = { small: FLIGHT_BYTES, large: FLIGHT_BYTES };
    for (const [offset, piece] of this.pieces.entries()) {
      if (offset === WINDOW) return;
      if ((piece.arrived && offset > 0) || budget[bulkOf(piece)] <= 0) continue;
      budget[bulkOf(piece)] -= piece.bytes.length + MESSAGE_OVERHEAD;
      yield [piece, offset];
    }
  }
}

function bulkOf(piece: Piece): Bulk {
  return piece.messageSize > PIECE_BYTES ? "large" : "small";
}

function dueAt(piece: Piece, timeoutMs: number): number {
  const extraMs = piece.arrived ? REMINDER_MS : piece.tries > PROMPT_TRIES ? BACK_OFF_MS : 0;
  return piece.sentAt + timeoutMs + extraMs;
}
