/** Suite 1. All of it is plain JavaScript, since mini-game platforms restrict WebAssembly. */

import { chacha20 } from "@noble/ciphers/chacha";
import { blake2b } from "@noble/hashes/blake2";
import siphash from "siphash";
import { concat, Reader, Writer } from "./bytes.js";
import { encodeText } from "./text.js";

export const DIGEST_BYTES = 16;
export const TAG_BYTES = 8;

// Both libraries make objects of the shape {h, l}, and SipHash's hold doubles. If V8 learns that only after it has
// optimised BLAKE2b, BLAKE2b can be left forty times slower for good.
tag(new Uint8Array(16), new Uint8Array(0));

export interface ConnectionKeys {
  upTag: Uint8Array;
  downTag: Uint8Array;
  upCipher: Uint8Array;
  downCipher: Uint8Array;
}

export function digest(...pieces: Uint8Array[]): Uint8Array {
  return pieces.reduce((hash, piece) => hash.update(piece), blake2b.create({ dkLen: DIGEST_BYTES })).digest();
}

export function derive(size: number, key: Uint8Array, purpose: string, ...context: Uint8Array[]): Uint8Array {
  return blake2b(concat(encodeText(`${purpose}\0`), ...context), { key, dkLen: size });
}

export function tag(key: Uint8Array, data: Uint8Array): Uint8Array {
  const words = new Reader(key);
  const { h, l } = siphash.hash([words.u32(), words.u32(), words.u32(), words.u32()], data);
  return new Writer().u32(l).u32(h).finish();
}

export function cipher(key: Uint8Array, number: number, data: Uint8Array): Uint8Array {
  // The library wants its arguments aligned, which copies are.
  return chacha20(key.slice(), new Writer().u32(number).u32(0).u32(0).finish(), data.slice());
}

export function connectionKeys(seatKey: Uint8Array, clientNonce: Uint8Array, relayNonce: Uint8Array): ConnectionKeys {
  const keyFor = (purpose: string) => derive(32, seatKey, purpose, clientNonce, relayNonce);
  const tags = keyFor("tags");
  return { upTag: tags.slice(0, 16), downTag: tags.slice(16), upCipher: keyFor("up"), downCipher: keyFor("down") };
}
