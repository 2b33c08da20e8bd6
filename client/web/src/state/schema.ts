/** A room's properties and kinds, and sets of values on the wire. */

import { TickrelayError } from "../wire/errors.js";
import { Malformed, type Reader, type Writer } from "../wire/bytes.js";
import { decodeText } from "../wire/text.js";
import { type Declaration, Property } from "./property.js";

const KINDS_MAX = 16;

export interface Kind {
  /** Undefined in a schema without kinds. */
  readonly name: string | undefined;
  /** A bit for each of its properties. */
  readonly mask: number;
  readonly canBeTaken: boolean;
}

/** Some properties' values as bytes, in the schema's order. */
export type EncodedValues = (readonly [Property, Uint8Array])[];

export class Schema {
  readonly properties: readonly Property[];
  readonly position: Property | undefined;
  private readonly kinds: Kind[] = [];

  /** From a SCHEMA part. */
  constructor(body: Reader) {
    const [count, position] = [body.u8(), body.u8()];
    this.properties = Array.from({ length: count }, (_, index) => Property.read(index, body));
    this.position = this.properties[position];
    const kindCount = body.left > 0 ? body.u8() : 0;
    if (kindCount > KINDS_MAX) throw new Malformed("too many kinds");
    while (this.kinds.length < kindCount) {
      const mask = body.bytes(this.maskSize).reduce((bits, byte, i) => bits | byte << 8 * i, 0);
      body.u8(); // Who may spawn it is the relay's to judge.
      this.kinds.push({ mask, canBeTaken: body.u8() !== 0, name: decodeText(body.sized()) });
    }
  }

  kindAt(number: number): Kind {
    return this.kinds[number] ?? { name: undefined, mask: ~0, canBeTaken: false };
  }

  findKind(name: string): number {
    const number = this.kinds.findIndex((kind) => kind.name === name);
    if (number >= 0) return number;
    const names = this.kinds.map((kind) => kind.name).join(", ");
    throw new TickrelayError("invalid", `the room has no kind "${name}"${names && `, only ${names}`}`);
  }

  find(name: string): Property {
    const property = this.properties.find((each) => each.name === name);
    if (property) return property;
    const names = this.properties.map((each) => each.name).join(", ");
    throw new TickrelayError("invalid", `the room has no property "${name}", only ${names}`);
  }

  check({ name, type, length = type === "quaternion" ? 4 : 1 }: Declaration): void {
    const real = this.find(name);
    if (real.type === type && real.length === length) return;
    const difference = `the room has ${real.length} of ${real.type}, not ${length} of ${type}`;
    throw new TickrelayError("invalid", `${name}: ${difference}`);
  }

  /** Throws before anything is changed, so that a call is applied whole or not at all. */
  encode(values: object, kind: Kind): EncodedValues {
    return Object.entries(values).map(([name, value]) => {
      const property = this.find(name);
      if (kind.mask & 1 << property.index) return [property, property.encode(value)];
      throw new TickrelayError("invalid", `the kind "${kind.name ?? ""}" has no property "${name}"`);
    });
  }

  readValues(body: Reader): EncodedValues {
    const mask = body.bytes(this.maskSize);
    const values: EncodedValues = [];
    for (let index = 0; index < 8 * mask.length; index++) {
      if (!(mask[index >> 3] & (1 << index % 8))) continue;
      if (index >= this.properties.length) throw new Malformed("a property that the schema lacks");
      const property = this.properties[index];
      const bytes = property.isSized ? body.sized() : body.bytes(property.blank.length);
      values.push([property, new Uint8Array(bytes)]);
    }
    return values;
  }

  writeValues(body: Writer, values: EncodedValues): void {
    const mask = values.reduce((bits, [property]) => bits | (1 << property.index), 0);
    for (let byte = 0; byte < this.maskSize; byte++) body.u8(mask >>> 8 * byte);
    for (const [property, bytes] of values)
      if (property.isSized) body.sized(bytes);
      else body.bytes(bytes);
  }

  private get maskSize(): number {
    return Math.ceil(this.properties.length / 8);
  }
}
