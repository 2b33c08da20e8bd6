/** The receiving side of a reliable channel. */

import { type Reader, Writer } from "../wire/bytes.js";
import { countPieces, PIECE_BYTES, WINDOW } from "./items.js";
import { LETTER_MAX } from "./headers.js";

interface Parcel {
  readonly bytes: Uint8Array;
  missing: number;
  taken: boolean;
}

export class IncomingStream {
  /** Both are indexed by a piece's distance from `next`; a parcel stands at its first piece. */
  private readonly arrived: true[] = [];
  private readonly parcels: (Parcel | undefined)[] = [];

  constructor(
    private readonly ordered: boolean,
    private next = 0,
  ) {}

  takePiece(body: Reader): void {
    const offset = (body.u32() - this.next) >>> 0;
    const size = body.u32();
    const index = body.u8();
    const bytes = body.rest();
    const start = index * PIECE_BYTES;
    if (offset >= WINDOW || index > offset || this.arrived[offset]) return;
    if (size > LETTER_MAX || start >= size || bytes.length !== Math.min(PIECE_BYTES, size - start)) return;

    const parcel = (this.parcels[offset - index] ??= {
      bytes: new Uint8Array(size),
      missing: countPieces(size),
      taken: false,
    });
    if (parcel.bytes.length !== size) return;
    parcel.bytes.set(bytes, start);
    parcel.missing--;
    this.arrived[offset] = true;
  }

  /** Only this moves `next`, so a game that does not read stops its senders. */
  takeLetter(): Uint8Array | undefined {
    const parcel = this.ordered ? this.parcels[0] : this.parcels.find(isReady);
    if (!parcel || !isReady(parcel)) return undefined;
    parcel.taken = true;
    while (this.parcels[0]?.taken) {
      const pieces = countPieces(this.parcels[0].bytes.length);
      this.parcels.splice(0, pieces);
      this.arrived.splice(0, pieces);
      this.next = (this.next + pieces) >>> 0;
    }
    return parcel.bytes;
  }

  receipt(): Uint8Array {
    const bits = new Uint8Array(Math.ceil(this.arrived.length / 8));
    this.arrived.forEach((_, offset) => bits[offset >> 3] |= 1 << offset % 8);
    return new Writer().u32(this.next).bytes(bits).finish();
  }
}

function isReady(parcel: Parcel | undefined): boolean {
  return parcel?.missing === 0 && !parcel.taken;
}
