/** Decompression within a limit. The decoder is libzstd itself, whose time is bounded by that limit too. */

import { ZSTDDecoder } from "zstddec";
import { Malformed } from "./bytes.js";

const decoder = new ZSTDDecoder();
export const loadZstd = () => decoder.init();

export function unpack(packed: Uint8Array, bytesMax: number): Uint8Array {
  // It reports an error as an empty result.
  const plain = decoder.decode(packed, bytesMax);
  if (plain.length === 0) throw new Malformed("it is not zstd, or inflates too far");
  return plain;
}
