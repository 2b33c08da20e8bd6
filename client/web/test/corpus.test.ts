/** The corpus of the fuzz target, without the fuzzer. */

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { fuzz } from "./fuzz/target.js";

const FOLDER = new URL("../../../tests/fuzz/corpus/typescript/", import.meta.url);

for (const name of readdirSync(FOLDER)) {
  test(`the input ${name} breaks nothing`, () => assert.doesNotReject(fuzz(readFileSync(new URL(name, FOLDER)))));
}
