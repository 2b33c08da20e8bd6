/** One property of an entity, and its value on the wire. */

import { checkInteger, checkSize, copyOf } from "../base/arguments.js";
import { TickrelayError } from "../wire/errors.js";
import { Malformed, type Reader } from "../wire/bytes.js";
import { decodeText, encodeText } from "../wire/text.js";
import { Quantization } from "./quantization.js";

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
  string: { bytes: 1, accessor: "Uint8" },
  angle: { bytes: 4, accessor: "Float32" },
  quaternion: { bytes: 4, accessor: "Float32" },
} satisfies Record<string, Element>;

export type PropertyType = keyof typeof ELEMENTS;
/** The last is f32 with a precision. */
const TYPES = [...Object.keys(ELEMENTS), "f32"] as PropertyType[];
const ENTITY_BYTES_MAX = 1000;

export const PARTY = { everyone: 1, owner: 2, host: 4, authority: 8 } as const;

/** A property of length 1 is a single number or boolean, and a longer one an array of them. */
export type Value = number | boolean | string | readonly number[] | readonly boolean[] | Uint8Array;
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
interface Wholes {
  bytes: Uint8Array;
  string: string;
  quaternion: readonly [x: number, y: number, z: number, w: number];
}
type ValueOf<D extends Declaration> = D["type"] extends keyof Wholes
  ? Wholes[D["type"]]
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
    private readonly quantization?: Quantization,
  ) {
    this.element = ELEMENTS[type];
    this.blank = new Uint8Array(this.isSized ? 0 : quantization?.bytes ?? length * this.element.bytes);
  }

  /** From a SCHEMA part. */
  static read(index: number, body: Reader): Property {
    const [code, writers] = [body.u8(), body.u8()];
    body.u8(); // The readers matter only to the relay.
    const length = body.u16();
    const name = decodeText(body.sized());
    if (code >= TYPES.length) throw new Malformed("a property of an unknown type");
    const type = TYPES[code];
    if (length > ENTITY_BYTES_MAX || (type === "quaternion" && length !== 4)) throw new Malformed("a wrong length");
    const quantization = code >= TYPES.indexOf("angle") ? new Quantization(type, length, body) : undefined;
    return new Property(index, name, type, length, writers, quantization);
  }

  get isSized(): boolean {
    return this.type === "bytes" || this.type === "string";
  }

  get isNumeric(): boolean {
    return this.type !== "bool" && !this.isSized;
  }

  /** Throws for a value that the type cannot hold. The range of one without a precision is the relay's to judge. */
  encode(value: unknown): Uint8Array {
    if (this.isSized) return this.encodeSized(value);
    const given = this.length === 1 ? [value] : (value as ArrayLike<unknown> | null | undefined);
    if (given?.length !== this.length) throw this.expected(`an array of ${this.length} elements`);
    const elements = Array.from(given, (element) => this.check(element));
    if (this.quantization) return this.quantization.encode(this.name, elements);
    const { bytes, accessor } = this.element;
    const view = new DataView(new ArrayBuffer(this.blank.length));
    elements.forEach((element, i) => view[`set${accessor}`](i * bytes, element, true));
    return new Uint8Array(view.buffer);
  }

  decode(encoded: Uint8Array): Value {
    if (this.isSized) return this.type === "string" ? decodeText(encoded) : new Uint8Array(encoded);
    const { bytes, accessor } = this.element;
    const view = new DataView(encoded.buffer, encoded.byteOffset);
    const numbers = this.quantization?.decode(encoded)
      ?? Array.from({ length: this.length }, (_, i) => view[`get${accessor}`](i * bytes, true));
    const elements = this.type === "bool" ? numbers.map(Boolean) : numbers;
    return this.length === 1 ? (elements[0]) : (Object.freeze(elements));
  }

  private encodeSized(value: unknown): Uint8Array {
    let bytes;
    if (this.type === "string" && typeof value === "string") bytes = encodeText(value);
    else if (this.type === "bytes" && ArrayBuffer.isView(value)) bytes = copyOf(value);
    else throw this.expected(this.type === "string" ? "a string" : "a Uint8Array");
    checkSize(this.name, bytes, this.length);
    return bytes;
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
