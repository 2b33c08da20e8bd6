/** Decompression within a limit. fzstd has none, and allocates whatever its input asks for. */

import { decompress } from "fzstd";
import { Malformed, Reader } from "./bytes.js";

const MAGIC = 0xfd2fb528;
const FRAME = { checksum: 0x04, singleSegment: 0x20, sizeFormatShift: 6, others: 0x1b };
const BLOCK = { last: 1, typeMask: 6, repeated: 2, sizeShift: 3 };

function readContentSize(reader: Reader, format: number): number {
  if (format === 0) return reader.u8();
  return format === 1 ? reader.u16() + 256 : format === 2 ? reader.u32() : Number(reader.u64());
}

/** The size that the one frame states, which is then all that fzstd allocates. */
function statedSize(packed: Uint8Array): number {
  const reader = new Reader(packed);
  const [magic, flags] = [reader.u32(), reader.u8()];
  if (magic !== MAGIC || flags & FRAME.others || !(flags & FRAME.singleSegment)) {
    throw new Malformed("not a single-segment zstd frame");
  }
  const size = readContentSize(reader, flags >> FRAME.sizeFormatShift);
  for (let head = 0; !(head & BLOCK.last);) {
    head = reader.u16() | reader.u8() << 16;
    if (head >> BLOCK.sizeShift > size) throw new Malformed("a zstd block is larger than its frame");
    reader.bytes((head & BLOCK.typeMask) === BLOCK.repeated ? 1 : head >> BLOCK.sizeShift);
  }
  if (flags & FRAME.checksum) reader.u32();
  if (reader.left > 0) throw new Malformed("more than one zstd frame");
  return size;
}

export function unpack(packed: Uint8Array, bytesMax: number): Uint8Array {
  if (statedSize(packed) > bytesMax) throw new Malformed("it inflates too far");
  try {
    return decompress(packed);
  } catch {
    throw new Malformed("not zstd");
  }
}
