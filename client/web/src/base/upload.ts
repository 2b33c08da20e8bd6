/** Sends a snapshot, a desync log or a history block. Receipts pace it, so it needs no fine timer. */

import { pieceCount, type Receipt, type Transfer, writePiece } from "../wire/transfer.js";

const WINDOW_PIECES = 32;
const UNANSWERED_MAX = 50;

export class Upload {
  private readonly count: number;
  /** When each piece was last sent. */
  private readonly sentAt: number[] = [];
  private lastSentAt = 0;
  private next = 0;
  private missing: number[] = [];
  private unanswered = 0;

  constructor(readonly transfer: Transfer) {
    this.count = pieceCount(transfer.data.length);
  }

  get isOver(): boolean {
    return this.next >= this.count || this.unanswered > WINDOW_PIECES + UNANSWERED_MAX;
  }

  private get maySendFresh(): boolean {
    return this.sentAt.length < Math.min(this.count, this.next + WINDOW_PIECES);
  }

  deadline(timeoutMs: number): number {
    if (this.isOver) return Infinity;
    return this.missing.length > 0 || this.maySendFresh ? 0 : this.lastSentAt + timeoutMs;
  }

  /** With no gap to fill and nothing new, it repeats the last piece, whose receipt will name the gaps. */
  nextPiece(now: number): Uint8Array {
    const index = this.missing.shift() ?? this.sentAt.length - (this.maySendFresh ? 0 : 1);
    this.sentAt[index] = this.lastSentAt = now;
    this.unanswered++;
    return writePiece(this.transfer, index);
  }

  /** A missing piece that was sent after `lostIfSentBefore` may still be on its way. */
  takeReceipt({ name, next, gaps }: Receipt, lostIfSentBefore: number): void {
    if (name !== this.transfer.name) return;
    this.next = next;
    this.unanswered = 0;
    this.missing = [];
    for (const { first, count } of gaps) {
      for (let index = first; index < Math.min(first + count, this.sentAt.length); index++) {
        if (this.sentAt[index] <= lostIfSentBefore) this.missing.push(index);
      }
    }
  }
}
