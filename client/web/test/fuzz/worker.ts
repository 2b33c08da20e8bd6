/** The other end of tests/fuzz/typescript.c: runs each input, and counts the package's blocks that ran. */

import { readSync, writeSync } from "node:fs";
import { type Profiler, Session } from "node:inspector";

const SOCKET = 0;
const COUNTERS = 16384;

function receive(size: number): Buffer {
  const bytes = Buffer.alloc(size);
  for (let got = 0, more; got < size; got += more) {
    more = readSync(SOCKET, bytes, got, size - got, null);
    if (more === 0) process.exit();
  }
  return bytes;
}

/** V8 lists a block only if its count differs from its parent's, so one that was skipped is new coverage too. */
function countersOf(scripts: Profiler.ScriptCoverage[]): Uint8Array {
  const counters = new Uint8Array(COUNTERS);
  for (const { scriptId, functions } of scripts.filter(({ url }) => url.includes("/web/dist/"))) {
    for (const { startOffset, count } of functions.flatMap(({ ranges }) => ranges)) {
      counters[(Number(scriptId) * 7919 + startOffset) % COUNTERS] = count === 0 ? 1 : Math.min(2 * count, 8);
    }
  }
  return counters;
}

const inspector = new Session();
inspector.connect();
inspector.post("Profiler.enable");
inspector.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });

// Only what is compiled from now on has its blocks counted.
const { fuzz } = await import("./target.js");
for (;;) {
  await fuzz(receive(receive(4).readUInt32LE()));
  inspector.post("Profiler.takePreciseCoverage", (_, { result }) => writeSync(SOCKET, countersOf(result)));
}
