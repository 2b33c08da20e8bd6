/** Bounds-checked cursors for the notation of docs/reference/protocol.md. */

export const NO_BYTES: Uint8Array = new Uint8Array(0);

/** Thrown by a read past the end. The client catches it, and drops the rest of the datagram. */
export class Malformed extends Error {}

export interface Part {
  kind: number;
  body: Uint8Array;
}

export class Reader {
  private offset = 0;

  constructor(private readonly data: Uint8Array) {}

  get left(): number {
    return this.data.length - this.offset;
  }

  u8(): number {
    if (this.left < 1) throw new Malformed("cut off");
    return this.data[this.offset++];
  }

  u16(): number {
    return this.u8() | this.u8() << 8;
  }

  u32(): number {
    return (this.u16() | this.u16() << 16) >>> 0;
  }

  u64(): bigint {
    return BigInt(this.u32()) | BigInt(this.u32()) << BigInt(32);
  }

  /** A view, not a copy. */
  bytes(size: number): Uint8Array {
    if (size < 0 || size > this.left) throw new Malformed("cut off");
    return this.data.subarray(this.offset, this.offset += size);
  }

  rest(): Uint8Array {
    return this.bytes(this.left);
  }

  sized(): Uint8Array {
    const low = this.u8();
    return this.bytes(low < 0x80 ? low : low & 0x7f | this.u8() << 7);
  }

  part(): Part {
    return { kind: this.u8(), body: this.sized() };
  }

  /** All that is left, as parts. */
  *parts(): Generator<Part> {
    while (this.left > 0) yield this.part();
  }
}

/** Grows as needed. Writing beyond `limit` is a bug, so look at `left` first. */
export class Writer {
  private data = new Uint8Array(64);
  size = 0;

  constructor(private readonly limit = Infinity) {}

  get left(): number {
    return this.limit - this.size;
  }

  /** The largest body that one more part could have; negative if not even an empty one fits. */
  get bodyLeft(): number {
    return this.left - (this.left < 131 ? 2 : 3) - (this.left === 130 ? 1 : 0);
  }

  u8(value: number): this {
    this.reserve(1);
    this.data[this.size++] = value;
    return this;
  }

  u16(value: number): this {
    return this.u8(value).u8(value >>> 8);
  }

  u32(value: number): this {
    return this.u16(value).u16(value >>> 16);
  }

  u64(value: bigint): this {
    return this.u32(Number(BigInt.asUintN(32, value))).u32(Number(BigInt.asUintN(32, value >> BigInt(32))));
  }

  bytes(bytes: Uint8Array): this {
    this.reserve(bytes.length);
    this.data.set(bytes, this.size);
    this.size += bytes.length;
    return this;
  }

  sized(bytes: Uint8Array): this {
    if (bytes.length < 0x80) return this.u8(bytes.length).bytes(bytes);
    return this.u8(0x80 | bytes.length & 0x7f).u8(bytes.length >> 7).bytes(bytes);
  }

  part(kind: number, body: Uint8Array): this {
    return this.u8(kind).sized(body);
  }

  /** A copy of what was written, with a buffer of its own. */
  finish(): Uint8Array {
    return this.data.slice(0, this.size);
  }

  private reserve(size: number): void {
    if (size > this.left) throw new RangeError(`${size} more bytes do not fit in ${this.limit}`);
    if (this.size + size <= this.data.length) return;
    const larger = new Uint8Array(Math.max(this.size + size, 2 * this.data.length));
    larger.set(this.data);
    this.data = larger;
  }
}

/** What a part with a body of this size takes up. */
export function partSize(bodySize: number): number {
  return bodySize + (bodySize < 0x80 ? 2 : 3);
}

export function concat(...pieces: Uint8Array[]): Uint8Array {
  return pieces.reduce((writer, piece) => writer.bytes(piece), new Writer()).finish();
}

/** Takes as long wherever they differ, so it suits tags too. */
export function equal(a: Uint8Array, b: Uint8Array): boolean {
  let difference = a.length ^ b.length;
  for (let i = 0; i < a.length; i++) difference |= a[i] ^ b[i];
  return difference === 0;
}

/** How far `a` is ahead of `b`, for 16-bit numbers that wrap. */
export function ahead16(a: number, b: number): number {
  return (a - b) << 16 >> 16;
}
