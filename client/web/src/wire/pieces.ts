/** A gateway's message in QUIC datagrams, which may be too small for it: it then goes in two halves. */

import { concat } from "./bytes.js";

const WHOLE = 0;
const FIRST = 0x40;
const SECOND = 0x80;
const NUMBERS = 0x40;

export class Pieces {
  private halved = 0;
  /** The last half that came without its other. */
  private lone: Uint8Array | undefined;

  split(message: Uint8Array, datagramMax: number): Uint8Array[] {
    if (message.length < datagramMax) return [concat(Uint8Array.of(WHOLE), message)];
    const number = this.halved++ % NUMBERS;
    const half = message.length >> 1;
    return [
      concat(Uint8Array.of(FIRST + number), message.subarray(0, half)),
      concat(Uint8Array.of(SECOND + number), message.subarray(half)),
    ];
  }

  /** The message that the piece completes. */
  join(piece: Uint8Array): Uint8Array | undefined {
    const head = piece[0];
    const kind = head & -NUMBERS;
    const { lone } = this;
    if (head === WHOLE) return piece.subarray(1);
    if (kind !== FIRST && kind !== SECOND) return undefined;
    const isOther = lone?.[0] === (head ^ FIRST ^ SECOND);
    this.lone = isOther ? undefined : piece;
    if (!isOther) return undefined;
    return kind === FIRST ? concat(piece.subarray(1), lone.subarray(1)) : concat(lone.subarray(1), piece.subarray(1));
  }
}
