/** A room's properties, and their values on the wire. */

import { checkInteger, checkSize, copyOf } from "../base/arguments.js";
import { TickrelayError } from "../wire/errors.js";
import { Malformed, type Reader, type Writer } from "../wire/bytes.js";
import { decodeText } from "../wire/text.js";

interface Element {
  bytes: number;
  /** Of an integer. */
  range?: readonly [number, number];
  accessor: "Uint8" | "Int8" | "Uint16" | "Int16" | "Uint32" | "Int32" | "Float32";
}

/** In the order of their numbers on the wire. */
const ELEMENTS = {
  bool: { bytes: 1, accessor: "Uint8" },
  u8: { bytes: 1, accessor: "Uint8", range: [0, 0xff] },
  i8: { bytes: 1, accessor: "Int8", range: [-0x80, 0x7f] },
  u16: { bytes: 2, accessor: "Uint16", range: [0, 0xffff] },
  i16: { bytes: 2, accessor: "Int16", range: [-0x8000, 0x7fff] },
  u32: { bytes: 4, accessor: "Uint32", range: [0, 0xffffffff] },
  i32: { bytes: 4, accessor: "Int32", range: [-0x80000000, 0x7fffffff] },
  f32: { bytes: 4, accessor: "Float32" },
  bytes: { bytes: 1, accessor: "Uint8" },
} satisfies Record<string, Element>;

export type PropertyType = keyof typeof ELEMENTS;
const TYPES = Object.keys(ELEMENTS) as PropertyType[];

export const PARTY = { everyone: 1, owner: 2, host: 4, authority: 8 } as const;

/** A property of length 1 is a single number or boolean, and a longer one an array of them. */
export type Value = number | boolean | readonly number[] | readonly boolean[] | Uint8Array;
export type Values = Record<string, Value>;

/** A property as the request that creates the room declares it. */
export interface Declaration {
  readonly name: string;
  readonly type: PropertyType;
  readonly length?: number;
}

type Tuple<T, N, So extends T[] = []> = So["length"] extends N
  ? Readonly<So>
  : So["length"] extends 16
    ? readonly T[]
    : Tuple<T, N, [...So, T]>;
type Scalar<D extends Declaration> = D["type"] extends "bool" ? boolean : number;
type ValueOf<D extends Declaration> = D["type"] extends "bytes"
  ? Uint8Array
  : D extends { length: infer N }
    ? N extends 1
      ? Scalar<D>
      : Tuple<Scalar<D>, N>
    : Scalar<D>;

/** The values of an entity, given the `properties` of a schema that is written `as const`. */
export type ValuesOf<Properties extends readonly Declaration[]> = {
  [D in Properties[number] as D["name"]]: ValueOf<D>;
};

export class Property implements Declaration {
  /** The bytes of the value that it starts with. */
  readonly blank: Uint8Array;
  private readonly element: Element;

  constructor(
    readonly index: number,
    readonly name: string,
    readonly type: PropertyType,
    readonly length: number,
    /** A set of PARTY. */
    readonly writers: number,
  ) {
    this.element = ELEMENTS[type];
    this.blank = new Uint8Array(type === "bytes" ? 0 : length * this.element.bytes);
  }

  /** Throws for a value that the type cannot hold. The schema's own range is the relay's to judge. */
  encode(value: unknown): Uint8Array {
    if (this.type === "bytes") {
      if (!ArrayBuffer.isView(value)) throw this.expected("a Uint8Array");
      const copy = copyOf(value);
      checkSize(this.name, copy, this.length);
      return copy;
    }
    const elements = this.length === 1 ? [value] : (value as ArrayLike<unknown> | null | undefined);
    if (elements?.length !== this.length) throw this.expected(`an array of ${this.length} elements`);
    const { bytes, accessor } = this.element;
    const view = new DataView(new ArrayBuffer(this.blank.length));
    for (let i = 0; i < this.length; i++) view[`set${accessor}`](i * bytes, this.check(elements[i]), true);
    return new Uint8Array(view.buffer);
  }

  decode(encoded: Uint8Array): Value {
    if (this.type === "bytes") return new Uint8Array(encoded);
    const { bytes, accessor } = this.element;
    const view = new DataView(encoded.buffer, encoded.byteOffset);
    const numbers = Array.from({ length: this.length }, (_, i) => view[`get${accessor}`](i * bytes, true));
    const elements = this.type === "bool" ? numbers.map(Boolean) : numbers;
    return this.length === 1 ? (elements[0]) : (Object.freeze(elements));
  }

  private check(element: unknown): number {
    const expected = this.type === "bool" ? "boolean" : "number";
    if (typeof element !== expected) throw this.expected(`a ${expected}, not ${typeof element}`);
    const { range } = this.element;
    return range ? checkInteger(this.name, Number(element), ...range) : Number(element);
  }

  private expected(what: string): TickrelayError {
    return new TickrelayError("invalid", `${this.name}: expected ${what}`);
  }
}

/** Some properties' values as bytes, in the schema's order. */
export type EncodedValues = (readonly [Property, Uint8Array])[];

export class Schema {
  private constructor(
    readonly properties: readonly Property[],
    readonly position: Property | undefined,
  ) {}

  /** From a SCHEMA part. */
  static read(body: Reader): Schema {
    const count = body.u8();
    const position = body.u8();
    const properties: Property[] = [];
    for (let index = 0; index < count; index++) {
      const type = body.u8();
      const writers = body.u8();
      body.u8(); // The readers matter only to the relay.
      const length = body.u16();
      const name = decodeText(body.sized());
      if (type >= TYPES.length) throw new Malformed("a property of an unknown type");
      properties.push(new Property(index, name, TYPES[type], length, writers));
    }
    return new Schema(properties, properties[position]);
  }

  find(name: string): Property {
    const property = this.properties.find((each) => each.name === name);
    if (property) return property;
    const names = this.properties.map((each) => each.name).join(", ");
    throw new TickrelayError("invalid", `the room has no property "${name}", only ${names}`);
  }

  check({ name, type, length = 1 }: Declaration): void {
    const real = this.find(name);
    if (real.type === type && real.length === length) return;
    const difference = `the room has ${real.length} of ${real.type}, not ${length} of ${type}`;
    throw new TickrelayError("invalid", `${name}: ${difference}`);
  }

  /** Throws before anything is changed, so that a call is applied whole or not at all. */
  encode(values: object): EncodedValues {
    return Object.entries(values).map(([name, value]) => {
      const property = this.find(name);
      return [property, property.encode(value)];
    });
  }

  readValues(body: Reader): EncodedValues {
    const mask = body.bytes(this.maskSize);
    const values: EncodedValues = [];
    for (let index = 0; index < 8 * mask.length; index++) {
      if (!(mask[index >> 3] & (1 << index % 8))) continue;
      if (index >= this.properties.length) throw new Malformed("a property that the schema lacks");
      const property = this.properties[index];
      const bytes = property.type === "bytes" ? body.sized() : body.bytes(property.blank.length);
      values.push([property, new Uint8Array(bytes)]);
    }
    return values;
  }

  writeValues(body: Writer, values: EncodedValues): void {
    const mask = values.reduce((bits, [property]) => bits | (1 << property.index), 0);
    for (let byte = 0; byte < this.maskSize; byte++) body.u8(mask >>> 8 * byte);
    for (const [property, bytes] of values)
      if (property.type === "bytes") body.sized(bytes);
      else body.bytes(bytes);
  }

  private get maskSize(): number {
    return Math.ceil(this.properties.length / 8);
  }
}
