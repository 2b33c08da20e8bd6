/** The items of a MAIL part, and the measures of a stream. */

export const PART_MAIL = 16;

/** A stream's number is added to `piece` and `receipt`. */
export const ITEM = {
  piece: 0, latest: 2, receipt: 3, startOver: 5, recovery: 6, deliveryQuery: 7, delivered: 8,
} as const;

export const PIECE_BYTES = 1024;
/** How many pieces, from a stream's `next` on, may be under way. */
export const WINDOW = 256;

export function countPieces(messageSize: number): number {
  return Math.ceil(messageSize / PIECE_BYTES);
}
