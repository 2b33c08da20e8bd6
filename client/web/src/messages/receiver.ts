/** The receiving side of a reliable channel. */

import { type Reader, Writer } from "../wire/bytes.js";
import { PIECE_BYTES, pieceCount } from "../wire/transfer.js";
import { MESSAGE_WITH_HEADER_MAX, WINDOW } from "./headers.js";

interface Reassembly {
  readonly bytes: Uint8Array;
  missing: number;
  taken: boolean;
}

export class MessageReceiver {
  /** Both are indexed by a piece's distance from `next`; a reassembly stands at its first piece. */
  private readonly arrived: true[] = [];
  private readonly reassemblies: (Reassembly | undefined)[] = [];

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
    if (size > MESSAGE_WITH_HEADER_MAX || start >= size || bytes.length !== Math.min(PIECE_BYTES, size - start)) return;

    const reassembly = (this.reassemblies[offset - index] ??= {
      bytes: new Uint8Array(size),
      missing: pieceCount(size),
      taken: false,
    });
    if (reassembly.bytes.length !== size) return;
    reassembly.bytes.set(bytes, start);
    reassembly.missing--;
    this.arrived[offset] = true;
  }

  /** Only this moves `next`, so a game that does not read stops its senders. */
  takeMessage(): Uint8Array | undefined {
    const reassembly = this.ordered ? this.reassemblies[0] : this.reassemblies.find(isReady);
    if (!reassembly || !isReady(reassembly)) return undefined;
    reassembly.taken = true;
    while (this.reassemblies[0]?.taken) {
      const pieces = pieceCount(this.reassemblies[0].bytes.length);
      this.reassemblies.splice(0, pieces);
      this.arrived.splice(0, pieces);
      this.next = (this.next + pieces) >>> 0;
    }
    return reassembly.bytes;
  }

  receipt(): Uint8Array {
    const bits = new Uint8Array(Math.ceil(this.arrived.length / 8));
    this.arrived.forEach((_, offset) => bits[offset >> 3] |= 1 << offset % 8);
    return new Writer().u32(this.next).bytes(bits).finish();
  }
}

function isReady(reassembly: Reassembly | undefined): boolean {
  return reassembly?.missing === 0 && !reassembly.taken;
}
