/** The bounds and the wrapping numbers that a short match never reaches. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Assembly } from "../dist/core/assembly.js";
import { FrameQueue } from "../dist/base/frame-queue.js";
import { History } from "../dist/base/history.js";
import { Link } from "../dist/wire/link.js";
import { Outbound } from "../dist/core/outbound.js";
import { SendQueue } from "../dist/base/send-queue.js";
import { Reader, Writer } from "../dist/wire/bytes.js";
import { digest } from "../dist/wire/crypto.js";
import type { LogRecord } from "../dist/wire/datagram.js";
import type { Welcome } from "../dist/wire/handshake.js";

function makeRecords(count: number, size: number): LogRecord[] {
  let chain: Uint8Array = new Uint8Array(16);
  return Array.from({ length: count }, (_, number) => {
    const entries = new Uint8Array(size - 6);
    const bytes = new Writer().u16(0x8000 | size).u32(number).bytes(entries).finish();
    const chainBefore = chain;
    chain = digest(chain, bytes);
    return { number, frame: number, endsFrame: true, label: undefined, entries, bytes, chainBefore, chain };
  });
}

function frame(number: number) {
  return { type: "frame" as const, number, entries: [], inputs: [], fingerprint: "" };
}

test("acknowledged inputs are sent again after a move, across the wrap", () => {
  const queue = new SendQueue(100);
  queue.resume(65534);
  assert.deepEqual([1, 2, 3, 4].map((byte) => queue.push(0, Uint8Array.of(byte))), [65534, 65535, 0, 1]);
  queue.acknowledge(1);
  queue.resume(65535);
  const parts = new Writer();
  queue.write(parts, 1);
  assert.deepEqual([...parts.finish()], [1, 11, 255, 255, 0, 1, 2, 0, 1, 3, 0, 1, 4]);
});

test("hashes outlive a rejoin, but not one that replaces the state", () => {
  const outbound = new Outbound();
  const welcome = { nextInput: 0, epoch: 1, firstFrame: 20, snapshotSize: 0 } as Welcome;
  outbound.addHash(19, 1n);
  outbound.addLeave();
  outbound.connect(welcome, welcome);
  assert.equal(outbound.reports.count, 2);
  outbound.connect({ ...welcome, snapshotSize: 100 }, welcome);
  assert.equal(outbound.reports.count, 1);
});

test("the replay window takes each recent packet once", () => {
  const link = new Link(0);
  const head = { highest: 65500, received: 65500, stamp: 0, echo: 0 };
  const accept = (packet: number) => link.accept({ ...head, packet }, 0, true);
  assert.deepEqual(
    [65500, 65600, 65600, 65537, 65537, 65536].map(accept),
    ["replayed", "newest", "replayed", "older", "replayed", "replayed"],
  );
});

test("history keeps to its budget, and a block starts with the right chain", () => {
  const records = makeRecords(300, 100);
  const history = new History(0, new Uint8Array(16));
  for (const record of records) history.append(record, 16 * 1024);
  assert(history.first > 130 && history.first < 200);
  const block = new Reader(history.block(0, 290, 5020));
  assert.deepEqual([block.u32(), block.bytes(16), block.left], [240, records[239].chain, 5000]);
  assert.equal(history.block(0, 100, 5020).length, 20);
  assert.equal(history.block(0, 301, 5020).length, 20);
});

test("records beyond a gap are bounded, and the gap can still be filled", () => {
  const [first, ...others] = makeRecords(1500, 1000);
  const assembly = new Assembly(0, first.chainBefore);
  for (const record of [...others, first]) assembly.takeRecord(record);
  for (let number = first.frame; assembly.nextFrame(number); number++);
  assert(assembly.next > 1000 && assembly.next < 1100);
});

test("frames that the game does not take fill the queue, until it does", () => {
  const frames = new FrameQueue(0, 0);
  let count = 0;
  for (; !frames.isFull && count < 1e6; count++) frames.push(frame(count), 1000);
  assert(count < 8192);
  assert.deepEqual([frames.next(0), frames.isFull], [frame(0), false]);
});

test("a frame waits for its playout time", () => {
  const frames = new FrameQueue(0, 100);
  frames.push(frame(0), 0, 100);
  assert.deepEqual([frames.deadline, frames.next(99), frames.next(100)], [100, undefined, frame(0)]);
});
