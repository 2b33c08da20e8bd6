/** A room's code is 40 bits in Crockford's base 32, which people can read out and type. */

import { createHash, randomBytes } from "node:crypto";
import { base32crockford } from "@scure/base";

const CODE_BYTES = 5;

export function newCode(): string {
  return base32crockford.encode(randomBytes(CODE_BYTES));
}

/** The same for all who ask, so they meet without a record of it. Only a match's players know its instance. */
export function rematchCode(instance: string, mode: string): string {
  return base32crockford.encode(createHash("sha256").update(`${instance}:${mode}`).digest().subarray(0, CODE_BYTES));
}

/** Case, spaces and dashes don't matter, and neither do O for 0 and I or L for 1. */
export function readCode(typed: string): string | undefined {
  const plain = typed.normalize("NFKC").replace(/[\s\p{Pd}]/gu, "");
  return /^[\da-tv-z]{8}$/i.test(plain) ? base32crockford.encode(base32crockford.decode(plain)) : undefined;
}
