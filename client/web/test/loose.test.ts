/** Babel's loose mode treats whatever is spread or destructured as an array. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import * as asWritten from "tickrelay";
import ts from "typescript";

import { loadOnBarePlatform } from "./bare-platform.js";
import { vectorsOf } from "./session.js";

const SOURCES = fileURLToPath(new URL("../src/", import.meta.url));

test("the sources spread only arrays, and destructure only what has indexes", () => {
  const program = ts.createProgram([`${SOURCES}index.ts`, `${SOURCES}replay.ts`], {
    target: ts.ScriptTarget.ES2020, module: ts.ModuleKind.NodeNext, lib: ["lib.es2020.d.ts"], types: [], strict: true,
  });
  const checker = program.getTypeChecker();
  const faults: string[] = [];
  let checked = 0;
  const check = (node: ts.Node, isGood: (type: ts.Type) => unknown) => {
    const type = checker.getTypeAtLocation(node);
    checked++;
    if (!(type.isUnion() ? type.types : [type]).every(isGood)) faults.push(node.parent.getText());
  };
  const visit = (node: ts.Node) => {
    if (ts.isSpreadElement(node)) check(node.expression, (type) => checker.isArrayLikeType(type));
    if (ts.isArrayBindingPattern(node)) check(node, (type) => type.getNumberIndexType());
    ts.forEachChild(node, visit);
  };
  program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(SOURCES)).forEach(visit);
  assert.deepEqual(faults, []);
  assert.ok(checked > 10);
});

test("the loose build reads a ticket, and computes, as the package does", () => {
  const { text } = vectorsOf("ticket") as { text: string };
  const results = [asWritten, loadOnBarePlatform()].map(({ readTicket, StateHash, Random, fixed }) => {
    const random = new Random(Uint8Array.from({ length: 16 }, (_, i) => i));
    const angle = fixed.atan2(random.between(0, fixed.ONE), fixed.sqrt(fixed.fromInt(2)));
    return JSON.stringify([readTicket(text), angle, String(new StateHash().int32(angle).value())]);
  });
  assert.equal(results[1], results[0]);
});
