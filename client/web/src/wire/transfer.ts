/** The PIECE and RECEIPT parts. */

import { Malformed, type Reader, Writer } from "./bytes.js";

export const STREAM = { log: 0, snapshot: 1, desyncLog: 2, checkpoint: 3, history: 4, evidence: 5 } as const;
export const PIECE_BYTES = 1024;
/** The largest snapshot, with the description of the room's seats before it. */
export const PIECES_MAX = 4096 + 256;
const GAPS_MAX = 64;
const RUN_MAX = 0xffff;

export interface Transfer {
  stream: number;
  name: number;
  data: Uint8Array;
}

export interface Piece extends Transfer {
  totalSize: number;
  index: number;
}

export interface Receipt {
  stream: number;
  name: number;
  next: number;
  gaps: { first: number; count: number }[];
}

export function pieceCount(size: number): number {
  return Math.max(1, Math.ceil(size / PIECE_BYTES));
}

export function writePiece({ stream, name, data }: Transfer, index: number): Uint8Array {
  const bytes = data.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
  return new Writer().u8(stream).u32(name).u32(data.length).u16(index).bytes(bytes).finish();
}

export function readPiece(body: Reader): Piece {
  const piece = { stream: body.u8(), name: body.u32(), totalSize: body.u32(), index: body.u16(), data: body.rest() };
  if (pieceCount(piece.totalSize) > PIECES_MAX) throw new Malformed("too long");
  const size = Math.min(PIECE_BYTES, piece.totalSize - piece.index * PIECE_BYTES);
  if (piece.index >= pieceCount(piece.totalSize) || piece.data.length !== size) throw new Malformed("a wrong size");
  return piece;
}

/** `arrived` are the units after `next` that have arrived, in any order. */
export function writeReceipt(stream: number, name: number, next: number, arrived: Iterable<number>): Uint8Array {
  const body = new Writer().u8(stream).u32(name).u32(next);
  let [expected, run, gaps] = [next, 0, 0];
  for (const unit of Array.from(arrived).sort((a, b) => a - b)) {
    const missing = unit - expected;
    if (missing > 0) {
      if (run > RUN_MAX) break;
      body.u16(run).u16(Math.min(missing, RUN_MAX));
      if (++gaps === GAPS_MAX || missing > RUN_MAX) break;
      run = 0;
    }
    run++;
    expected = unit + 1;
  }
  return body.finish();
}

export function readReceipt(body: Reader): Receipt {
  const receipt: Receipt = { stream: body.u8(), name: body.u32(), next: body.u32(), gaps: [] };
  for (let unit = receipt.next; body.left > 0;) {
    const gap = { first: unit + body.u16(), count: body.u16() };
    receipt.gaps.push(gap);
    unit = gap.first + gap.count;
  }
  return receipt;
}
