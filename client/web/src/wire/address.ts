/** A relay's address. */

import { equal, type Reader, Writer } from "./bytes.js";

export const ADDRESS_BYTES = 18;
const IPV4_PREFIX = Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff);

export interface Address {
  family: "IPv4" | "IPv6";
  host: string;
  port: number;
  /** As on the wire, and as a gateway wants it. */
  bytes: Uint8Array;
}

export function readAddress(reader: Reader): Address {
  const ip = reader.bytes(16);
  const port = reader.u16();
  const bytes = new Writer().bytes(ip).u16(port).finish();
  if (equal(ip.subarray(0, 12), IPV4_PREFIX)) return { family: "IPv4", host: ip.subarray(12).join("."), port, bytes };
  const groups = Array.from({ length: 8 }, (_, i) => (ip[2 * i] << 8 | ip[2 * i + 1]).toString(16));
  return { family: "IPv6", host: groups.join(":"), port, bytes };
}

/** The addresses of one relay. */
export function readNode(reader: Reader): Address[] {
  return Array.from({ length: reader.u8() }, () => readAddress(reader));
}

export function isSameNode(a: Address[], b: Address[]): boolean {
  return a.some((one) => b.some((other) => equal(one.bytes, other.bytes)));
}
