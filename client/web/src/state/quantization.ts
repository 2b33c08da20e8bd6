/** Values with a stated precision, which take only the bits that they need. */

import { Malformed, type Reader } from "../wire/bytes.js";
import { TickrelayError } from "../wire/errors.js";

const STEPS_MAX = 2 ** 22;
const FULL_TURN = 2 * Math.PI;
const W = 3;
const INDEX_BITS = 2;

/** The same angle, from -π to π. */
export function wrapAngle(radians: number): number {
  return radians - FULL_TURN * Math.round(radians / FULL_TURN);
}

export function normalize(quaternion: readonly number[]): number[] {
  const length = Math.hypot(...quaternion);
  return quaternion.map((element) => element / length);
}

/** Low bit first. */
function bitsAt(bytes: Uint8Array, first: number, count: number): number {
  let bits = 0;
  for (let bit = first + count; bit-- > first;) bits = bits << 1 | bytes[bit >> 3] >> bit % 8 & 1;
  return bits;
}

function putBits(bytes: Uint8Array, first: number, bits: number): void {
  for (let bit = first; bits > 0; bit++, bits >>= 1) bytes[bit >> 3] |= (bits & 1) << bit % 8;
}

/** An element is a whole number of steps. Code 0 is zero, as every value starts, and the other steps follow. */
export class Quantization {
  readonly bytes: number;
  private readonly step: number;
  private readonly lowest: number;
  private readonly highest: number;
  private readonly holdsZero: boolean;
  private readonly bits: number;
  /** A quaternion is sent as the index of its largest element, and the others. */
  private readonly firstBit: number;
  private readonly count: number;

  constructor(private readonly type: string, length: number, body: Reader) {
    this.step = new DataView(new Uint8Array(body.bytes(8)).buffer).getFloat64(0, true);
    const [lowest, highest] = [this.lowest, this.highest] = [body.u32() | 0, body.u32() | 0];
    if (!(this.step > 0 && -STEPS_MAX <= lowest && lowest <= highest && highest <= STEPS_MAX)) {
      throw new Malformed("a precision that is out of bounds");
    }
    this.holdsZero = lowest <= 0 && highest >= 0;
    this.bits = Math.max(1, 32 - Math.clz32(highest - lowest + Number(!this.holdsZero)));
    [this.firstBit, this.count] = type === "quaternion" ? [INDEX_BITS, W] : [0, length];
    this.bytes = Math.ceil((this.firstBit + this.count * this.bits) / 8);
  }

  encode(name: string, elements: number[]): Uint8Array {
    const bytes = new Uint8Array(this.bytes);
    let numbers = this.type === "angle" ? elements.map(wrapAngle) : elements;
    if (this.type === "quaternion") {
      const unit = normalize(elements);
      const largest = unit.reduce((best, element, i) => Math.abs(element) > Math.abs(unit[best]) ? i : best, W);
      putBits(bytes, 0, W - largest);
      numbers = unit.filter((_, i) => i !== largest).map((element) => element * Math.sign(unit[largest]));
    }
    numbers.forEach((number, i) => {
      const code = this.codeOf(number / this.step);
      if (code === undefined) throw new TickrelayError("invalid", `${name}: ${elements.join(", ")} is ${this.limits}`);
      putBits(bytes, this.firstBit + i * this.bits, code);
    });
    return bytes;
  }

  decode(bytes: Uint8Array): number[] {
    const numbers = Array.from({ length: this.count }, (_, i) => {
      const code = bitsAt(bytes, this.firstBit + i * this.bits, this.bits);
      const steps = this.lowest + code - 1;
      return code === 0 ? 0 : (steps + Number(steps >= 0 && this.holdsZero)) * this.step;
    });
    if (this.type === "quaternion") {
      const rest = numbers.reduce((left, number) => left - number * number, 1);
      numbers.splice(W - bitsAt(bytes, 0, INDEX_BITS), 0, Math.sqrt(Math.max(0, rest)));
    }
    return numbers.map(Math.fround);
  }

  private get limits(): string {
    const limit = (steps: number) => Number((steps * this.step).toPrecision(7));
    return this.type === "f32" ? `not within ${limit(this.lowest)}..${limit(this.highest)}` : "no rotation";
  }

  /** A limit may lie between two steps. */
  private codeOf(real: number): number | undefined {
    const { lowest, highest } = this;
    let steps = Math.sign(real) * Math.round(Math.abs(real));
    if (this.type === "angle" && steps > highest) steps = lowest;
    else if (!(real > lowest - 1 && real < highest + 1)) return undefined;
    steps = Math.min(Math.max(steps, lowest), highest);
    return steps === 0 ? 0 : steps - lowest + Number(steps < 0 || !this.holdsZero);
  }
}
