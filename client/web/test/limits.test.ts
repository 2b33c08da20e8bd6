import assert from "node:assert/strict";
import { test } from "node:test";
import { Assembly } from "../dist/core/assembly.js";
import { Malformed, NO_BYTES, Reader, Writer } from "../dist/wire/bytes.js";
import type { LogRecord } from "../dist/wire/datagram.js";
import { readEntries, readWholeEntries } from "../dist/wire/entries.js";
import { readPiece, STREAM } from "../dist/wire/transfer.js";

const KB = new Uint8Array(1024);

function record(number: number, endsFrame: boolean): LogRecord {
  const chains = { chainBefore: NO_BYTES, chain: NO_BYTES };
  return { number, frame: 0, endsFrame, label: undefined, entries: KB, bytes: KB, ...chains };
}

test("a frame that never ends is not gathered for ever", () => {
  const assembly = new Assembly(0, NO_BYTES);
  for (let number = 0; number < 100000; number++) {
    assembly.takeRecord(record(number, false));
    assert.equal(assembly.nextFrame(0), undefined);
  }
  assert.ok(assembly.next > 512 && assembly.next < 2048);
});

test("records behind one that is far ahead are not all kept", () => {
  const assembly = new Assembly(0, NO_BYTES);
  for (let number = 100000; number >= 0; number--) assembly.takeRecord(record(number, true));
  assert.ok(assembly.nextFrame(0));
  assert.equal(assembly.nextFrame(0), undefined);
});

test("a transfer that is larger than any snapshot is malformed", () => {
  const first = (size: number) =>
    new Reader(new Writer().u8(STREAM.checkpoint).u32(1).u32(size).u16(0).bytes(KB).finish());
  assert.equal(readPiece(first(4352 * 1024)).index, 0);
  assert.throws(() => readPiece(first(4352 * 1024 + 1)), Malformed);
});

test("a frame's entries end at one that is cut off, which a replay counts as damage", () => {
  const bytes = new Writer().part(194, Uint8Array.of(1, 0)).part(195, Uint8Array.of(1)).part(198, NO_BYTES).finish();
  assert.deepEqual(readWholeEntries(bytes), [{ type: "joined", seat: 1 }]);
  assert.throws(() => [...readEntries(bytes)], Malformed);
});
