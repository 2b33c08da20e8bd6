import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fixed, Random, StateHash } from "tickrelay";

const VECTORS = new URL("../../../docs/reference/determinism-vectors.txt", import.meta.url);

let random = new Random(new Uint8Array(16));

/** In the order of a sweep. */
const operations: Record<string, (a: number, b: number) => number> = {
  add: fixed.add,
  sub: fixed.sub,
  mul: fixed.mul,
  div: fixed.div,
  length: fixed.length,
  atan2: fixed.atan2,
  between: (min, max) => random.between(min, max),
  neg: fixed.neg,
  abs: fixed.abs,
  sqrt: fixed.sqrt,
  sin: fixed.sin,
  cos: fixed.cos,
  from_int: fixed.fromInt,
  floor: fixed.floor,
  round: fixed.round,
  below: (bound) => random.below(bound >>> 0) | 0,
  next: () => random.next() | 0,
};

function hex(hash: StateHash): string {
  return hash.value().toString(16).padStart(16, "0");
}

function digest(count: number, word: (index: number) => number): string {
  const hash = new StateHash();
  for (let index = 0; index < count; index++) hash.int32(word(index));
  return hex(hash);
}

function sweep(count: number): string {
  const turns = Object.values(operations);
  const operand = () => random.next() >> random.below(32);
  return digest(count, (index) => turns[index % turns.length](operand(), operand()));
}

function check(line: string): void {
  const [name, a, b, c] = line.split(" ");
  if (name === "seed") random = new Random(Buffer.from(a, "hex"));
  else if (name === "save") assert.equal(Buffer.from(random.save()).toString("hex"), a, line);
  else if (name === "hash") assert.equal(hex(new StateHash().bytes(Buffer.from(a.slice(1), "hex"))), b, line);
  else if (name === "double") assert.equal(fixed.fromNumber(Number(a)), Number(b), line);
  else if (name === "circle") assert.equal(digest(fixed.ONE, fixed.sin), a, line);
  else if (name === "sweep") assert.equal(sweep(Number(a)), b, line);
  else assert.equal(operations[name](Number(a), Number(b)), Number(c), line);
}

test("every determinism vector holds", () => {
  const lines = readFileSync(VECTORS, "utf8").trim().split("\n");
  assert.ok(lines.length > 500);
  lines.filter((line) => !line.startsWith("#")).forEach(check);
});

test("a negative zero is zero", () => {
  assert.equal(fixed.div(fixed.ONE, -0), fixed.MAX);
  assert.equal(fixed.atan2(-0, -0), 0);
});

test("a hash is the same however its bytes are split, and after a reset", () => {
  const split = new StateHash().int32(7).reset().bytes(Uint8Array.of(9)).int32(0xfffffffe);
  assert.equal(split.value(), new StateHash().bytes(Uint8Array.of(9, 0xfe, 0xff, 0xff, 0xff)).value());
});

test("a seed or a bound that other languages could not be given is refused", () => {
  assert.throws(() => new Random(new Uint8Array(15)), /16 bytes, not 15/);
  for (const bound of [-1, 2.5, 2 ** 32, NaN]) assert.throws(() => random.below(bound), RangeError);
  assert.throws(() => random.between(0, 0.5), RangeError);
});
