const START_HIGH = 0xcbf29ce4 | 0;
const START_LOW = 0x84222325 | 0;
/** The prime is 2^40 plus this. */
const PRIME_LOW = 0x1b3;

/** A hash of a game's state, for reportHash(): FNV-1a, 64 bits, kept in two halves. */
export class StateHash {
  private high = START_HIGH;
  private low = START_LOW;

  reset(): this {
    this.high = START_HIGH;
    this.low = START_LOW;
    return this;
  }

  bytes(data: Uint8Array): this {
    for (const byte of data) this.byte(byte);
    return this;
  }

  /** A 32-bit integer, signed or not, or a Fixed: four bytes, the lowest first. */
  int32(value: number): this {
    for (let shift = 0; shift < 32; shift += 8) this.byte((value >> shift) & 0xff);
    return this;
  }

  /** Of all that was added so far. More may follow. */
  value(): bigint {
    return (BigInt(this.high >>> 0) << 32n) | BigInt(this.low >>> 0);
  }

  private byte(byte: number): void {
    const low = this.low ^ byte;
    const carry = ((low >>> 16) * PRIME_LOW + (((low & 0xffff) * PRIME_LOW) >>> 16)) >>> 16;
    this.high = (Math.imul(this.high, PRIME_LOW) + (low << 8) + carry) | 0;
    this.low = Math.imul(low, PRIME_LOW);
  }
}
