/** Gathers the pieces of a snapshot or a checkpoint. */

import { Writer } from "../wire/bytes.js";
import { type Piece, pieceCount, writeReceipt } from "../wire/transfer.js";

export class Download {
  /** All pieces before this one have arrived. */
  next = 0;
  private readonly data = new Writer();
  private readonly early = new Map<number, Uint8Array>();

  constructor(private readonly stream: number, readonly name: number, private readonly size: number) {}

  get progress(): number {
    return (this.next + this.early.size) / pieceCount(this.size);
  }

  /** Gives the whole, if this piece completes it. */
  take(piece: Piece): Uint8Array | undefined {
    if (piece.name !== this.name || piece.totalSize !== this.size || piece.index < this.next) return undefined;
    this.early.set(piece.index, piece.data);
    for (let data; (data = this.early.get(this.next));) {
      this.data.bytes(data);
      this.early.delete(this.next++);
    }
    return this.next === pieceCount(this.size) ? this.data.finish() : undefined;
  }

  receipt(): Uint8Array {
    return writeReceipt(this.stream, this.name, this.next, this.early.keys());
  }
}
