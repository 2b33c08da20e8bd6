const SEED_BYTES = 16;
const DRAWS = 0x100000000;

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

/** Blackman and Vigna's xoshiro128**, version 1.1. Every player can predict it. */
export class Random {
  private a: number;
  private b: number;
  private c: number;
  private d: number;

  /** `seed` is the room's, or what save() gave. */
  constructor(seed: Uint8Array) {
    if (seed.length !== SEED_BYTES) {
      throw new RangeError(`a seed has ${SEED_BYTES} bytes, not ${seed.length}`);
    }
    const words = new DataView(seed.buffer, seed.byteOffset, SEED_BYTES);
    this.a = words.getInt32(0, true);
    this.b = words.getInt32(4, true);
    this.c = words.getInt32(8, true);
    this.d = words.getInt32(12, true);
    // A state of zeros would stay so.
    if ((this.a | this.b | this.c | this.d) === 0) {
      this.a = this.b = this.c = this.d = 0x9e3779b9 | 0;
    }
  }

  /** The seed that goes on from here, for snapshots and hashes. */
  save(): Uint8Array {
    const words = new DataView(new ArrayBuffer(SEED_BYTES));
    words.setInt32(0, this.a, true);
    words.setInt32(4, this.b, true);
    words.setInt32(8, this.c, true);
    words.setInt32(12, this.d, true);
    return new Uint8Array(words.buffer);
  }

  /** From 0 to 2^32 - 1. */
  next(): number {
    const { a, b, c, d } = this;
    this.a = a ^ b ^ d;
    this.b = a ^ b ^ c;
    this.c = a ^ (b << 9) ^ c;
    this.d = rotate(b ^ d, 11);
    return Math.imul(rotate(Math.imul(b, 5), 7), 9) >>> 0;
  }

  /** From 0 to `bound` - 1, each as likely; 0 if `bound` is 0. */
  below(bound: number): number {
    if (bound !== bound >>> 0) {
      throw new RangeError(`a bound is an unsigned 32-bit integer, not ${bound}`);
    }
    return bound === 0 ? 0 : this.pick(bound);
  }

  /** An integer or a Fixed from `min` to `max`, both included; `min` if `max` is below it. */
  between(min: number, max: number): number {
    if (min !== (min | 0) || max !== (max | 0)) {
      throw new RangeError(`a range's ends are 32-bit integers, not ${min} and ${max}`);
    }
    return max < min ? min : min + this.pick(max - min + 1);
  }

  /** Draws that would favour the lowest results are thrown away. */
  private pick(count: number): number {
    const unfair = DRAWS % count;
    let draw = this.next();
    while (draw < unfair) draw = this.next();
    return draw % count;
  }
}
