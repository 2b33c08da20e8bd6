/** Tickets and replays, behind their checksums and compression. */

import assert from "node:assert/strict";

import { readTicket, TickrelayError } from "tickrelay";
import { Replay } from "tickrelay/replay";

import { concat, Writer } from "../../dist/wire/bytes.js";
import { digest } from "../../dist/wire/crypto.js";

const RECORDS_BLOCK = 2;
const SPAN_BYTES = 16;
const ZSTD = { magic: 0xfd2fb528, oneSegmentWithSize: 0xa0, lastRawBlock: 1 };

function allowRefusal(error: unknown): void {
  if (!(error instanceof TickrelayError)) throw error;
}

export function ticketOf(binary: Uint8Array): string {
  return `tr.${Buffer.from(concat(binary, digest(binary).subarray(0, 4))).toString("base64url")}`;
}

export function isTicket(text: string): boolean {
  try {
    assert.ok(readTicket(text).node.length > 0);
    return true;
  } catch (error) {
    allowRefusal(error);
    return false;
  }
}

function storeAsZstd(plain: Uint8Array): Uint8Array {
  const blockHead = plain.length << 3 | ZSTD.lastRawBlock;
  return new Writer().u32(ZSTD.magic).u8(ZSTD.oneSegmentWithSize).u32(plain.length)
    .u16(blockHead).u8(blockHead >> 16).bytes(plain).finish();
}

/** A step is a block's kind and its body. */
function blockOf(step: Uint8Array): Uint8Array {
  const [kind, plain] = [step[0], step.subarray(1)];
  const body = kind === RECORDS_BLOCK
    ? concat(plain.subarray(0, SPAN_BYTES), storeAsZstd(plain.subarray(SPAN_BYTES)))
    : plain;
  const block = new Writer().u8(kind).u32(body.length).bytes(body).finish();
  return concat(block, digest(block));
}

export async function tryReplay(steps: Uint8Array[]): Promise<void> {
  const file = concat(Buffer.from("TRREPLAY\x01\0\0\0"), ...steps.map(blockOf));
  const replay = await Replay.open(file).catch(allowRefusal);
  if (!replay) return;
  const numbers = Array.from(replay.frames(), ({ number }) => number);
  assert.ok(numbers.every((number, i) => i === 0 || number > numbers[i - 1]), "frames are out of order");
  if (replay.complete) assert.ok(numbers.every((number, i) => number === i), "a complete replay lacks a frame");
}
